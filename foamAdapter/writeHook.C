#include "writeHook.H"

#include "Time.H"

namespace Foam
{
namespace sonopod
{

writeHook::writeHook(const word& entryName, const Time& time)
    : regIOobject(IOobject("sonopod:" + entryName, time.timeName(), time, IOobject::NO_READ,
                           IOobject::AUTO_WRITE)),
      entryName_(entryName)
{
    moveAheadOfMeshes();
}

// Time writes its objects in the order of its hash table. Under a name that comes before every
// mesh, the checkpoint is on disk before any field, and a kill cannot part them.
void writeHook::moveAheadOfMeshes()
{
    const auto isAhead = [&]
    {
        for (const regIOobject* object : db())
        {
            if (object == this || isA<objectRegistry>(*object))
            {
                return object == this;
            }
        }
        return false;
    };
    for (label attempt = 0; !isAhead(); ++attempt)
    {
        if (attempt == 100000)
        {
            throw failure("found no place in the solver's order of writing");
        }
        rename(text("sonopod:", entryName_, ":", attempt));
    }
}

writeHook& writeHook::attach(const word& entryName, const fvMesh& mesh, const dictionary& dict)
{
    writeHook* hook = nullptr;
    const objectRegistry& registry = mesh.time();
    for (regIOobject* object : registry)
    {
        auto* other = dynamic_cast<writeHook*>(object);
        hook = other && other->entryName_ == entryName ? other : hook;
    }
    if (!hook)
    {
        recording::guard(entryName, nullptr,
                         [&]
                         { hook = &regIOobject::store(new writeHook(entryName, mesh.time())); });
    }
    hook->configure(mesh, dict);
    ++hook->users_;
    return *hook;
}

void writeHook::configure(const fvMesh& mesh, const dictionary& dict)
{
    const auto begin = [&] { recording_.reset(new recording(entryName_, mesh, dict)); };
    if (!recording_)
    {
        recording::guard(entryName_, nullptr, begin);
        return;
    }
    std::string slip;
    guarded(
        [&](recording& record)
        {
            requireEveryStep(dict);
            if (record.current())
            {
                slip = failureOf([&] { record.edit(dict); });
            }
            else
            {
                record.finish();
                slip = failureOf(begin);
            }
        });
    // A slip of the keyboard must not end a long run.
    if (!slip.empty())
    {
        warn(text("the edit of ", entryName_, " is ignored: ", slip));
    }
}

void writeHook::detach()
{
    if (--users_ == 0)
    {
        guarded([](recording& record) { record.finish(); });
    }
}

void writeHook::guarded(const std::function<void(recording&)>& work) const
{
    recording::guard(entryName_, recording_.get(), [&] { work(*recording_); });
}

bool writeHook::writeData(Ostream&) const
{
    return true;
}

#if OPENFOAM >= 2006
bool writeHook::writeObject(IOstreamOption, const bool) const
#else
bool writeHook::writeObject(IOstream::streamFormat, IOstream::versionNumber,
                            IOstream::compressionType, const bool) const
#endif
{
    if (users_ > 0)
    {
        guarded(
            [](recording& record)
            {
                record.step();
                record.checkpoint();
            });
    }
    return true;
}

}
}

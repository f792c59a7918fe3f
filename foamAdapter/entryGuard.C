#include "entryGuard.H"

#include "scopes.H"
#include "timeFolders.H"

#include <iomanip>

namespace Foam
{
namespace sonopod
{

entryGuard::entryGuard(const word& entryName, const Time& time, const entryGuards& all)
    : entryName_(entryName), time_(time), all_(all)
{
}

void entryGuard::attach(const dictionary& dict)
{
    configure(dict);
    ++users_;
    costLogged_ = false;
}

const fvMesh& entryGuard::findMesh(const dictionary& dict) const
{
    word region = polyMesh::defaultRegion;
    agree([&] { dict.readIfPresent("region", region); });
    const auto* mesh = time_.findObject<fvMesh>(region);
    if (!mesh)
    {
        throw failure(text("the solver has no mesh region '", region, "'"));
    }
    return *mesh;
}

void entryGuard::configure(const dictionary& dict)
{
    const auto read = [&]() -> const fvMesh&
    {
        requireValues(dict, {"surface", "observers"});
        return findMesh(dict);
    };
    const auto begin = [&] { recording_.reset(new recording(entryName_, read(), dict)); };
    if (isDryRun())
    {
        guard([&] { const recording checked(entryName_, read(), dict); });
        return;
    }
    if (!recording_)
    {
        guard(begin);
        return;
    }
    std::string slip;
    guarded(
        [&](recording& record)
        {
            if (record.state().current)
            {
                slip = refusalOf(
                    [&]
                    {
                        read();
                        record.edit(dict);
                    });
            }
            else
            {
                record.release();
                slip = refusalOf(begin);
            }
        });
    // A slip of the keyboard must not end a long run.
    if (!slip.empty())
    {
        warn(text("the edit of ", entryName_, " is ignored: ", slip));
    }
}

void entryGuard::detach()
{
    if (--users_ == 0)
    {
        finish();
    }
}

void entryGuard::finish()
{
    guarded([](recording& record) { record.finish(); });
    if (!cause_.empty())
    {
        exitSolver(cause_);
    }
    if (recording_ && !recording_->quiet() && !costLogged_)
    {
        logCost();
    }
}

void entryGuard::logCost()
{
    const auto spent = double(spent_);
    const std::string cost =
        text(std::setprecision(3), spent / CLOCKS_PER_SEC, " s, ", std::setprecision(2),
             100 * spent / double(std::clock()), "% of the run's processor time");
    Info << "sonopod " << entryName_ << ": took " << cost.c_str() << nl << endl;
    costLogged_ = true;
}

void entryGuard::guarded(const std::function<void(recording&)>& work)
{
    if (!cause_.empty())
    {
        endAtNextWrite(time_); // again, since an edit of controlDict undoes it
    }
    else if (recording_)
    {
        guard([&] { work(*recording_); });
    }
}

void entryGuard::guard(const std::function<void()>& work)
{
    const trapsHeld held;
    const stopwatch watch(spent_);
    // OpenFOAM's errors may come on one rank alone, so they end the run where they arise.
    const throwingErrors throwing(false);
    try
    {
        work();
    }
    catch (const brokenRecord& thrown)
    {
        abandon(thrown.what(), thrown.badValue);
    }
    catch (const failure& thrown)
    {
        const std::string cause = thrown.what();
        const bool sampled = recording_ && recording_->state().current;
        const bool starting =
            time_.timeIndex() <= time_.startTimeIndex() + SONOPOD_STEPS_TO_MEASURE;
        if (functionObject::postProcess || (!sampled && starting))
        {
            exitSolver(cause);
        }
        if (recording_ && !recording_->rescue())
        {
            abandon(cause + ". The latest samples could not be saved", false);
        }
        cause_ = cause + (sampled ? ". The record so far is saved" : "");
        warn(text(entryName_, " has the solver write its fields and stop: ", cause));
        endAtNextWrite(time_);
    }
}

// The fields have diverged, or lie beyond what the record holds. Either way a restart must be from
// the last written time, whose checkpoint continues the record.
void entryGuard::abandon(std::string cause, bool diverged)
{
    const bool saved = !recording_ || recording_->rescue();
    cause += saved ? ". The record so far is saved" : ". The record holds what was saved before";
    if (functionObject::postProcess)
    {
        exitSolver(cause);
    }
    // The mesh is gone when the solver is already on its way out.
    if (diverged && !time_.names<fvMesh>().empty())
    {
        warn(text(entryName_, " stops the solver: ", cause)); // in case that the writing fails
        rescueAll();
        for (const auto& named : all_)
        {
            named.second->users_ = 0;
        }
        cause +=
            text(". The fields of this step are in ", writeFieldsAside(const_cast<Time&>(time_)));
    }
    cause += ". Restart from latestTime";
    exitSolver(cause);
}

void entryGuard::rescueAll() const
{
    const trapsHeld held;
    for (const auto& named : all_)
    {
        if (named.second->recording_)
        {
            named.second->recording_->rescue();
        }
    }
}

void entryGuard::exitSolver(const std::string& cause) const
{
    rescueAll();
    // Thrown, this would become a warning, and the run would go on recording nothing.
    const throwingErrors throwing(false);
    FatalErrorIn("sonopod") << "sonopod " << entryName_ << ": " << cause.c_str();
    if (!Pstream::parRun())
    {
        FatalError.exit();
    }
    // FatalError would print on every rank and abort at once, and MPICH's launcher then drops the
    // output that it has not yet passed on. Nor may a rank abort the others while they write.
    Info << nl << FatalError << nl << endl;
    fileHandler().flush();
    barrier();
    Foam::sleep(1);
    Pstream::exit(1);
}

void entryGuard::checkpoint()
{
    bool saved = false;
    const auto save = [&](recording& record)
    {
        withFolderAside(time_, [&](const fileName& folder) { record.save(folder); });
        saved = true;
    };
    if (users_ > 0)
    {
        guarded(save);
    }
    // An earlier run's checkpoint does not belong to the fields that now replace its own.
    if (!saved && !isDryRun() && Pstream::master())
    {
        rm(recording::checkpointIn(timeFolder(time_), entryName_));
    }
}

}
}

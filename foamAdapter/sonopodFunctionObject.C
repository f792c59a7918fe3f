// The function object `sonopod`. It only forwards; docs/keywords.md describes its entry.
#include "writeHook.H"

#include "addToRunTimeSelectionTable.H"
#include "fvMeshFunctionObject.H"

namespace Foam
{
namespace functionObjects
{

class sonopodFunctionObject : public fvMeshFunctionObject
{
    using recording = sonopod::recording;

    sonopod::writeHook& hook_;

public:
    TypeName("sonopod");

    sonopodFunctionObject(const word& name, const Time& time, const dictionary& dict)
        : fvMeshFunctionObject(name, time, dict),
          hook_(sonopod::writeHook::attach(name, mesh_, dict))
    {
    }

    // OpenFOAM skips end() after timeEnd, a lowered endTime or `enabled false`.
    ~sonopodFunctionObject() override
    {
        hook_.detach();
    }

    bool read(const dictionary& dict) override
    {
        hook_.configure(mesh_, dict);
        return true;
    }

    bool execute() override
    {
        hook_.guarded(
            [](recording& record)
            {
                record.step();
                record.publish();
            });
        return true;
    }

    // The hook writes, whenever the solver does.
    bool write() override
    {
        return true;
    }

    bool end() override
    {
        hook_.guarded([](recording& record) { record.finish(); });
        return true;
    }

    void updateMesh(const mapPolyMesh&) override
    {
        hook_.guarded([](recording& record) { record.meshRenumbered(); });
    }
};

defineTypeNameAndDebug(sonopodFunctionObject, 0);
addToRunTimeSelectionTable(functionObject, sonopodFunctionObject, dictionary);

}
}

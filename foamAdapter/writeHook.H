// Keeps a recording in the solver's Time, which calls it each time that the fields are written.
//
// A function object alone would not do. It runs only after the fields are on disk, and an edit of
// controlDict can destroy it and make another.
#pragma once

#include "recording.H"

namespace Foam
{
namespace sonopod
{

class writeHook : public regIOobject
{
    const word entryName_;
    std::unique_ptr<recording> recording_;
    label users_ = 0;

    writeHook(const word& entryName, const Time& time);
    void moveAheadOfMeshes();

public:
    // The hook for this entry, recording what `dict` asks for. Pair with detach().
    static writeHook& attach(const word& entryName, const fvMesh& mesh, const dictionary& dict);
    void detach();

    // Takes up an edited entry.
    void configure(const fvMesh& mesh, const dictionary& dict);

    // Stops the solver if `work` fails.
    void guarded(const std::function<void(recording&)>& work) const;

    bool writeData(Ostream&) const override;

#if OPENFOAM >= 2006
    bool writeObject(IOstreamOption, const bool) const override;
#else
    bool writeObject(IOstream::streamFormat, IOstream::versionNumber, IOstream::compressionType,
                     const bool) const override;
#endif
};

}
}

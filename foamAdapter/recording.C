#include "recording.H"

#include "flowChecks.H"
#include "scopes.H"

#include "Time.H"

#include "sonopod/modal.h"

namespace Foam
{
namespace sonopod
{

static std::string megabytes(int64_t bytes)
{
    return text(std::setprecision(3), 1e-6 * double(bytes), " MB");
}

static IOobject checkpointFile(const Time& time, const word& name)
{
    return {name + ".sonopod", time.timeName(),    "uniform", time,
            IOobject::NO_READ, IOobject::NO_WRITE, false};
}

recording::recording(const word& name, const fvMesh& mesh, const dictionary& dict)
    : name_(name), time_(mesh.time()), mesh_(mesh),
      folder_(time_.globalPath() / "postProcessing" / name), record_(dict),
      digest_(recordSettings::digest(dict)), run_(dict), startedAt_(time_.value()), seenIndex_(-1)
{
    requireEveryStep(dict);
    requirePhysicalTime(mesh);
    const bool walls = record_.surface.get<word>("type") == "patches";
    shape_ = walls ? makeWallSurface(mesh, record_) : makePorousSurface(mesh, record_);

    noAcoustics_ = reasonAgainstAcoustics(mesh, record_.freeField);
    if (!noAcoustics_.empty())
    {
        if (!record_.core.fields || !run_.observers.empty())
        {
            throw failure("there can be no far field: " + noAcoustics_);
        }
        warn("the model will give POD and DMD but no far field: " + noAcoustics_);
    }

    if (functionObject::postProcess)
    {
        if (returnReduce(isDir(folder_), orOp<bool>()))
        {
            throw failure(text(folder_, " exists, and the saved times would replace its record. "
                                        "Move it away, or rename the function object"));
        }
        return;
    }
    checkMedium(solverFields(mesh, record_), shape_->cells(), record_.medium, !walls);
    if (min(run_.timeEnd, time_.endTime().value()) < run_.startTime)
    {
        warn(text("the run ends before startTime ", run_.startTime, ", and records nothing"));
    }
    if (due(time_.value() + time_.deltaTValue()))
    {
        resumeFrom_ = findCheckpoint();
    }
    if (!resumeFrom_.empty())
    {
        shape_->resume(folder_);
    }
    if (shape_->surface() && time_.value() < run_.timeEnd)
    {
        open();
    }
}

bool recording::current() const
{
    return pushed_ && (functionObject::postProcess || time_.timeIndex() <= pushedIndex_ + 1);
}

// Within half a step, as OpenFOAM reads timeStart and timeEnd.
bool recording::due(scalar time) const
{
    const scalar margin = time_.deltaTValue() / 2;
    return (pushed_ || time >= run_.startTime - margin) && time <= run_.timeEnd + margin;
}

// Under -postProcess, the distance to the next saved time.
double recording::timeStep() const
{
    if (!functionObject::postProcess)
    {
        return time_.deltaTValue();
    }
    const instantList times = time_.times();
    const label next = Time::findClosestTimeIndex(times, time_.value()) + 1;
    if (next == times.size())
    {
        throw failure("a record needs more than one saved time");
    }
    return times[next].value() - time_.value();
}

sonopod_settings recording::coreSettings() const
{
    sonopod_settings settings = record_.core;
    settings.step = timeStep();
    const bool adjusted = !functionObject::postProcess &&
                          time_.controlDict().getOrDefault<Switch>("adjustTimeStep", false);
    if (settings.fmax == 0)
    {
        // Six cells to a wavelength is well past what a finite-volume scheme carries. A step
        // that adjusts itself has room to grow by 60%.
        const cellSize size = sizeOfCells(mesh_, shape_->cells());
        const double cell = shape_->surface()->solid ? size.width : size.thickness;
        const double byMesh = std::stod(text(std::setprecision(2), record_.medium.c0 / (6 * cell)));
        settings.fmax = std::min(byMesh, (adjusted ? 0.25 : 0.4) / settings.step);
    }
    else if (adjusted)
    {
        // The first step is only a guess; push() reports those that turn out too long.
        settings.step = std::min(settings.step, 0.39 / settings.fmax);
    }
    if (shape_->surface()->solid)
    {
        settings.fields &= ~SONOPOD_BIT(SONOPOD_U);
    }
    if (!functionObject::postProcess)
    {
        const scalar end = min(run_.timeEnd, time_.endTime().value());
        settings.duration = max(end - max(run_.startTime, time_.value()), scalar(0));
    }
    settings.no_acoustics = noAcoustics_.empty() ? nullptr : noAcoustics_.c_str();
    settings.resume = resumeFrom_.empty() ? nullptr : resumeFrom_.c_str();
    return settings;
}

// The master's copy: reconstructPar and decomposePar carry its `uniform` folder along.
fileName recording::findCheckpoint() const
{
    const IOobject file = checkpointFile(time_, name_);
    fileName path = fileHandler().filePath(file.path());
    path = !path.empty() && isFile(path / file.name()) ? path / file.name() : fileName();
    broadcast(path);
    return path;
}

void recording::open()
{
    recorder_.reset();
    sonopod_surface surface = *shape_->surface();
    surface.points = Pstream::master() ? surface.points : 0;
    const sonopod_settings settings = coreSettings();
    run_.observers.check(surface, record_.medium, time_.value(), time_.value());
    recorder_ = make<sonopod_recorder, sonopod_recorder_destroy>(
        sonopod_recorder_create, folder_.c_str(), &surface, &record_.medium, &settings, allRanks());
    openedStep_ = timeStep();
    makeStencil();

    const sonopod_recorder_report report = sonopod_recorder_describe(recorder_.get());
    if (report.notice)
    {
        warn(report.notice);
        resumeFrom_.clear();
    }
    if (!resumeFrom_.empty())
    {
        // The solver restarts at the name of its time folder, which is rounded.
        clockOffset_ = report.time - startedAt_;
        if (mag(clockOffset_) > max(time_.deltaTValue(), report.longest_step) / 2)
        {
            throw failure(text(resumeFrom_, " was written at time ", report.time,
                               ". Delete it to begin a new record"));
        }
    }
    logPlan(settings, report);
}

void recording::logPlan(const sonopod_settings& settings,
                        const sonopod_recorder_report& report) const
{
    const sonopod_surface& surface = *shape_->surface();
    std::string fields;
    for (const sonopod_field field : {SONOPOD_P, SONOPOD_U, SONOPOD_RHO})
    {
        fields += settings.fields & SONOPOD_BIT(field) ? text(sonopod_field_name(field), " ") : "";
    }
    const auto line = [](const char* label, const std::string& value)
    { Info << text("    ", std::left, std::setw(11), label, value).c_str() << nl; };

    Info << "sonopod " << name_ << ":" << nl;
    line("surface",
         text(surface.faces, " faces, ", surface.zones, " zone(s), ", report.tiles, " tile(s)"));
    if (sonopod_surface_moves(&surface))
    {
        line("motion",
             text("omega ", text(toPoints(surface.motion.omega, 1)[0]), " rad/s, velocity ",
                  text(toPoints(surface.motion.velocity, 1)[0]), " m/s"));
    }
    line("band", text("up to ", report.fmax, " Hz, sampled at ", report.rate, " Hz"));
    line("far field", settings.no_acoustics ? "none" : text("within ", settings.tolerance, " dB"));
    line("fields",
         fields.empty() ? "none" : text(fields, "within ", 100 * settings.field_tolerance, "%"));
    line("memory", text("at most ", megabytes(report.memory), " on a rank"));
    line("model",
         text(folder_, resumeFrom_.empty() ? "" : text(", continued from time ", report.time)));
    Info << endl;
}

void recording::makeStencil()
{
    int64_t count = 0;
    const int64_t* faces = sonopod_recorder_faces(recorder_.get(), &count);
    labelList pushed(count);
    std::copy_n(faces, count, pushed.begin());
    stencil_.reset(new stencil(mesh_, shape_->surface()->faces, shape_->weights(), pushed));
}

void recording::edit(const dictionary& dict)
{
    run_ = runSettings(dict);
    if (recordSettings::digest(dict) != digest_)
    {
        warn(text(name_, " keeps its surface, medium, band and tolerances until the solver stops. "
                         "A restart would then begin a new record. To record with other ones now, "
                         "add an entry under a new name"));
    }
}

void recording::meshRenumbered()
{
    renumbered_ = true;
}

void recording::step()
{
    if (time_.timeIndex() == seenIndex_ || time_.value() > run_.timeEnd + time_.deltaTValue() / 2)
    {
        return;
    }
    seenIndex_ = time_.timeIndex();
    if (pushed_ && !current())
    {
        warn(
            text("time steps have passed since ", name_, " last recorded, so a new record begins"));
        finish();
        recorder_.reset();
        resumeFrom_.clear();
        clockOffset_ = 0;
        pushed_ = false;
        renumbered_ = true;
    }

    const bool relocated = renumbered_ || mesh_.topoChanging();
    renumbered_ = false;
    if (relocated)
    {
        shape_->relocate();
    }
    shape_->follow(due(time_.value()));
    if (relocated && recorder_)
    {
        makeStencil();
    }
    if (!due(time_.value()) || !shape_->surface())
    {
        resumeFrom_.clear(); // a step has been missed
        return;
    }
    // The band suits the step at the first sample, which need not be that at the solver's start.
    if (!recorder_ || (!pushed_ && resumeFrom_.empty() && timeStep() != openedStep_))
    {
        open();
    }
    push();
}

void recording::push()
{
    const double time = time_.value() + clockOffset_;
    const solverFields fields(mesh_, record_);
    const bool solid = shape_->surface()->solid;
    if (functionObject::postProcess && !pushed_)
    {
        checkMedium(fields, shape_->cells(), record_.medium, !solid);
    }
    // An entry enabled at a write time may have resumed from that very time.
    if (resumeFrom_.empty() || time_.value() > startedAt_)
    {
        const stencil::sample values = stencil_->interpolate(fields);
        require(sonopod_recorder_push(recorder_.get(), time, values.p.data(), values.rho.data(),
                                      solid ? nullptr : values.U.data()));
        unsaved_ = unfinished_ = true;
    }
    pushed_ = true;
    pushedIndex_ = time_.timeIndex();

    const sonopod_recorder_report report = sonopod_recorder_describe(recorder_.get());
    if (!stepReported_ && report.longest_step * report.fmax > 0.4001)
    {
        stepReported_ = true;
        warn(text("a time step of ", report.longest_step, " s is too long for fMax ", report.fmax,
                  ": it resolves only ", 0.4 / report.longest_step, " Hz"));
    }
}

void recording::save(const fileName& checkpoint)
{
    unsaved_ = false;
    require(
        sonopod_recorder_save(recorder_.get(), checkpoint.empty() ? nullptr : checkpoint.c_str()));
    grown_ = true;
    if (run_.log)
    {
        const sonopod_recorder_report report = sonopod_recorder_describe(recorder_.get());
        Info << text("sonopod ", name_, ": ", report.steps, " samples in ", megabytes(report.bytes),
                     std::fixed, std::setprecision(1), ", ratio ", report.ratio,
                     std::setprecision(3), ", far-field error ", report.band_error,
                     " dB, field error ", std::setprecision(2), 100 * report.field_error, "%")
                    .c_str()
             << nl << endl;
    }
}

void recording::checkpoint()
{
    if (pushed_ && pushedIndex_ == time_.timeIndex() && !functionObject::postProcess)
    {
        fileName path = fileHandler().objectPath(checkpointFile(time_, name_), word::null);
        if (Pstream::master())
        {
            mkDir(path.path());
        }
        broadcast(path);
        save(path);
    }
    else if (!due(time_.value()))
    {
        finish();
    }
}

void recording::publish()
{
    writeResults(false);
}

void recording::finish()
{
    if (unsaved_)
    {
        save(fileName());
    }
    if (unfinished_)
    {
        unfinished_ = false;
        writeResults(true);
        if (run_.log)
        {
            Info << "sonopod " << name_ << ": took " << stopwatch::reading(name_).c_str() << nl
                 << endl;
        }
    }
}

// These can be made again from the model, so a failure only warns.
void recording::writeResults(bool last)
{
    const bool grown = grown_;
    grown_ = false;
    const auto attempt = [&](const char* what, const std::function<void()>& work)
    {
        const std::string cause = failureOf(work);
        if (!cause.empty())
        {
            warn(text(name_, " has not written ", what, ": ", cause));
        }
    };
    using schedule = runSettings::schedule;
    if (run_.tables == schedule::writeTime ? grown : run_.tables == schedule::end && last)
    {
        attempt("its tables", [&] { require(sonopod_write_tables(folder_.c_str(), allRanks())); });
    }
    if (grown && !run_.observers.empty() && Pstream::master())
    {
        attempt("its observers' sound", [&] { run_.observers.write(folder_); });
    }
}

void recording::guard(const word& name, recording* self, const std::function<void()>& work)
{
    const trapsHeld held;
    const stopwatch watch(name);
    std::string cause;
    try
    {
        // OpenFOAM's errors may come on one rank alone, so they end the run where they arise.
        const throwingErrors throwing(false);
        work();
        return;
    }
    catch (const failure& thrown)
    {
        cause = thrown.what();
    }
    if (self && self->unsaved_)
    {
        const std::string unsaved = failureOf([&] { self->save(fileName()); });
        cause += unsaved.empty() ? ". The record so far is saved"
                                 : ". The record holds what was saved before";
    }
    if (Pstream::parRun())
    {
        // An abort can make MPICH's launcher drop the output that it has not yet passed on.
        Info << "sonopod " << name << ": " << cause.c_str() << endl;
        Foam::sleep(1);
    }
    // Thrown, this would become a warning, and the run would go on recording nothing.
    const throwingErrors throwing(false);
    FatalErrorIn("sonopod") << "sonopod " << name << ": " << cause.c_str() << exit(FatalError);
}

}
}

// A surface in the fluid. It stands still, or moves with a part of the mesh or a rotating frame.
#include "carrier.H"
#include "cellSearch.H"
#include "flowChecks.H"
#include "meshSides.H"
#include "onWalls.H"
#include "outside.H"
#include "porousShape.H"
#include "rotatingFrames.H"
#include "sampledShape.H"

#include "Time.H"

namespace Foam
{
namespace sonopod
{

class porousSurface final : public sampledShape
{
    sonopod_coupling* const coupling_;
    const fvMesh& mesh_;
    const bool fromFile_;
    std::unique_ptr<carrier> carrier_; // none unless the mesh may move the surface
    rotatingFrames frames_;
    label frame_ = -1;
    std::unique_ptr<cellSearch> search_;
    label steps_ = 0;
    std::string fault_;

    // In the surface's own axes, which pose_ takes to the mesh's. Only the master has points.
    rigidPose pose_;
    pointField centres_, points_;
    wordList zoneNames_;
    labelList zones_;
    std::vector<double> xyz_;

    // This rank's cells that the interpolation reads, and where they were in the surface's axes.
    labelList watched_;
    pointField watchedCentres_;
    scalarField allowedShift_;

    pointField centres() const
    {
        return pose_.place(centres_);
    }

    // While the surface is being set up, the core holds it as it stands in the mesh.
    void takeSurface()
    {
        const sonopod_surface& held = *sonopod_coupling_surface(coupling_);
        centres_ = pose_.own(toPoints(held.centres, held.faces));
        points_ = pose_.own(toPoints(held.point_xyz, held.points));
        zones_.resize(label(held.faces));
        std::copy_n(held.zone, held.faces, zones_.begin());
        zoneNames_.resize(label(held.zones));
        std::copy_n(held.zone_names, held.zones, zoneNames_.begin());
        search(nullptr);
        const std::vector<sonopod_depth> depths = search_->depths(held.areas);
        require(sonopod_coupling_set_depths(coupling_, int64_t(depths.size()), depths.data()));
    }

    void search(const cellSearch* last)
    {
        search_.reset(new cellSearch(mesh_, centres(), last, bool(carrier_)));
        watched_ = search_->cellsRead();
        watchedCentres_ = pose_.own(pointField(mesh_.cellCentres(), watched_));
        // A larger one would have the signal jump at each new search.
        allowedShift_ = 1e-6 * cbrt(scalarField(mesh_.cellVolumes(), watched_));
        const std::vector<sonopod_weight> weights = search_->weights();
        require(sonopod_coupling_set_weights(coupling_, int64_t(weights.size()), weights.data()));
        setCells(coupling_, mesh_, search_->cells());
    }

    void refuseFaces(const labelList& missing) const
    {
        if (missing.empty())
        {
            return;
        }
        const pointField centres = this->centres();
        const boundBox bounds(centres, false), inMetres(bounds.min() / 1000, bounds.max() / 1000);
        const bool millimetres = fromFile_ && 2 * missing.size() > centres.size() &&
                                 mesh_.bounds().contains(inMetres) &&
                                 !mesh_.bounds().contains(bounds);
        throw failure(text(
            missing.size(), " of the surface's ", centres.size(),
            " faces lie outside the mesh or inside a body",
            isOverset(mesh_) ? " (in holes of the overset mesh)" : "", ", for example at ",
            text(centres[missing[0]]), " in zone ", zoneNames_[zones_[missing[0]]],
            ". The surface spans ", text(bounds.min()), " to ", text(bounds.max()),
            " and the mesh ", text(mesh_.bounds().min()), " to ", text(mesh_.bounds().max()),
            millimetres ? ". If the file is in millimetres, add `scale 0.001;` to surface" : ""));
    }

    void requireInsideDomain() const
    {
        const labelList& missing = search_->missing();
        if (missing.size() == centres_.size())
        {
            refuseFaces(missing);
        }
        refuseFaces(throughOpenBoundary(mesh_, centres(), missing));
    }

    void dropMissingFaces()
    {
        const std::vector<int64_t> missing(search_->missing().begin(), search_->missing().end());
        if (!missing.empty())
        {
            require(
                sonopod_coupling_drop_faces(coupling_, int64_t(missing.size()), missing.data()));
            takeSurface();
        }
    }

    void cutLargeFaces(const dictionary& dict)
    {
        double spacing = 0;
        const bool given = dict.readIfPresent("spacing", spacing);
        require(sonopod_coupling_refine(coupling_, given ? &spacing : nullptr));
        if (sonopod_coupling_surface(coupling_)->faces != centres_.size())
        {
            takeSurface();
            requireInsideDomain();
        }
    }

    bool cellsHaveMoved() const
    {
        const pointField& now = mesh_.cellCentres();
        forAll(watched_, i)
        {
            if (magSqr(pose_.own(now[watched_[i]]) - watchedCentres_[i]) > sqr(allowedShift_[i]))
            {
                return true;
            }
        }
        return false;
    }

    bool holesHaveChanged() const
    {
        const bitSet holes = holeCells(mesh_);
        return std::any_of(watched_.begin(), watched_.end(),
                           [&](label cell)
                           { return holes.test(cell) != search_->holes().test(cell); });
    }

    void followCells(const sonopod_instant& now)
    {
        // Only the first step shows which of the overset meshes move.
        const bool overset = isOverset(mesh_), first = ++steps_ == 1;
        if (overset && first)
        {
            search(nullptr);
        }
        else if (overset || ((mesh_.moving() || functionObject::postProcess) &&
                             (first || sonopod_coupling_samples(coupling_, &now))))
        {
            const bool outdated = (overset && holesHaveChanged()) || cellsHaveMoved();
            if (!search_->missing().empty() || returnReduce(outdated, orOp<bool>()))
            {
                search(search_.get());
            }
        }
    }

    bool moves() const
    {
        return carrier_ || frame_ >= 0;
    }

public:
    porousSurface(sonopod_coupling* coupling, const fvMesh& mesh, const recordSettings& settings,
                  std::unique_ptr<carrier> carried)
        : coupling_(coupling), mesh_(mesh), fromFile_(settings.surface.get<word>("type") == "file"),
          frames_(mesh)
    {
        if (isDryRun())
        {
            return;
        }
        const bool named = bool(carried);
        frame_ = named ? frames_.ofBody(carried->cells()) : -1;
        if (named && meshMayMove(mesh))
        {
            carrier_ = std::move(carried);
            pose_ = carrier_->pose();
        }
        takeSurface();
        requireInsideDomain();
        if (fromFile_)
        {
            cutLargeFaces(settings.surface);
        }
        dropMissingFaces();
        frame_ = named ? frame_ : frames_.ofSurface(search_->cells());
        frames_.review(settings.medium);
        if (moves())
        {
            require(sonopod_coupling_set_moving(coupling_));
        }
        else if (named)
        {
            warn(text("'", settings.surface.get<word>("movesWith"),
                      "' does not move, so the surface stands still"));
        }
    }

    void relocate() override
    {
        if (carrier_)
        {
            carrier_->relocate();
            pose_ = carrier_->pose();
        }
        search(nullptr);
    }

    std::vector<double> frameRates() const override
    {
        return frames_.steadyRates();
    }

    void turnTo(sonopod_instant& now) override
    {
        if (moves())
        {
            frames_.turnTo(now.time);
            xyz_ = toDoubles(frames_.pose(frame_).place(pose_.place(points_)));
            now.wall_xyz = xyz_.data();
        }
    }

    void turnVectors(int64_t count, const int64_t*, int width, double* values) const override
    {
        for (int64_t i = 0; frame_ >= 0 && i < count; ++i)
        {
            frames_.pose(frame_).turn(values + width * i);
        }
    }

    void follow(sonopod_instant& now) override
    {
        if (carrier_)
        {
            pose_ = carrier_->pose();
        }
        turnTo(now);
        followCells(now);
        fault_ = refusalOf([&] { refuseFaces(search_->missing()); });
        now.fault = fault_.empty() ? nullptr : fault_.c_str();
    }
};

std::unique_ptr<sampledShape> makePorousSurface(sonopod_coupling* coupling, const fvMesh& mesh,
                                                const recordSettings& settings)
{
    const dictionary& dict = settings.surface;
    const label across = thicknessDirection(mesh);
    shape whole(nullptr, sonopod_shape_destroy);
    sonopod_shape_findings findings{};
    onMaster([&] { whole = makePorousShape(mesh.time(), dict, across, findings); });
    std::unique_ptr<carrier> carried;
    if (dict.found("movesWith") && !isDryRun())
    {
        carried.reset(new carrier(coupling, mesh, dict.get<word>("movesWith")));
    }
    const placedShape placed(whole ? *sonopod_shape_surface(whole.get()) : sonopod_surface{},
                             carried ? carried->pose() : rigidPose());
    const sonopod_surface* surface = whole ? &placed.view : nullptr;
    const bool fromFile = dict.get<word>("type") == "file";
    const std::string file = fromFile ? dict.get<fileName>("file").name() : "";
    const labelList walls = fromFile && !isDryRun() ? wallsUnder(mesh, surface) : labelList();
    if (!walls.empty())
    {
        Info << "sonopod: " << file.c_str() << " lies on the walls "
             << flatOutput(wordList(mesh.boundaryMesh().names(), walls)) << ", which are recorded"
             << nl << endl;
        return makeWalls(coupling, mesh, settings, walls);
    }
    require(sonopod_coupling_set_surface(coupling, surface));
    if (!isDryRun() && setSides(coupling, mesh, settings.freeField))
    {
        findings.open_edges = 0; // the mesh's sides may close it
    }
    reportFindings(file, findings);
    return std::unique_ptr<sampledShape>(
        new porousSurface(coupling, mesh, settings, std::move(carried)));
}

}
}

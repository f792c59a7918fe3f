// Wall patches that stand still or move as one rigid body.
#include "sampledShape.H"
#include "sharedShape.H"

#include "Time.H"
#include "matchPoints.H"
#include "uindirectPrimitivePatch.H"
#include "wallPolyPatch.H"

#include "sonopod/model.h"

#include <deque>

namespace Foam
{
namespace sonopod
{

// Faces are told apart by a point just off each, since the two sides of a baffle share a centre.
static pointField markers(const sonopod_surface& surface, scalarField& sizes)
{
    const vectorField areas = toPoints(surface.areas, surface.faces);
    sizes = sqrt(mag(areas)) + VSMALL;
    return pointField(toPoints(surface.centres, surface.faces) + 0.2 * areas / sizes);
}

class wallSurface final : public sampledShape
{
    struct snapshot
    {
        double time;
        std::vector<double> xyz; // this rank's points
    };

    const fvMesh& mesh_;
    const recordSettings& settings_;
    labelList patches_;
    wordList names_;

    // This rank's part.
    labelList meshFaces_, meshPoints_, zones_;
    faceList faces_;

    std::deque<snapshot> seen_; // the latest three
    bool warned_ = false;
    const sonopod_surface* whole_ = nullptr; // in one of these two
    std::unique_ptr<sharedShape> shape_;
    owned<sonopod_model, sonopod_model_close> model_;
    labelList surfaceFaces_; // of meshFaces_, once matched
    bool matched_ = false;
    double allowedMiss_ = 0;

    void choosePatches(const wordRes& patterns)
    {
        const polyBoundaryMesh& boundary = mesh_.boundaryMesh();
        labelHashSet chosen;
        for (const wordRe& pattern : patterns)
        {
            const labelList matches = boundary.indices(pattern, true);
            if (matches.empty())
            {
                throw failure(text("no patch matches '", pattern, "'"));
            }
            chosen.insert(matches);
        }
        // Each rank has processor patches of its own, which ".*" would match.
        chosen.filterKeys([&](label patchi) { return patchi < boundary.nNonProcessor(); });
        patches_ = chosen.sortedToc();
        for (const label patchi : patches_)
        {
            names_.append(boundary[patchi].name());
            if (!isA<wallPolyPatch>(boundary[patchi]))
            {
                throw failure(text("the patch '", names_.last(), "' is of type ",
                                   boundary[patchi].type(), ", and `type patches` takes walls"));
            }
        }
    }

    void collectFaces()
    {
        meshFaces_.clear();
        zones_.clear();
        forAll(patches_, zone)
        {
            const polyPatch& patch = mesh_.boundaryMesh()[patches_[zone]];
            meshFaces_.append(identity(patch.size(), patch.start()));
            zones_.append(labelList(patch.size(), zone));
        }
        const uindirectPrimitivePatch walls(UIndirectList<face>(mesh_.faces(), meshFaces_),
                                            mesh_.points());
        meshPoints_ = walls.meshPoints();
        faces_ = walls.localFaces();
        for (face& corners : faces_)
        {
            corners.flip(); // OpenFOAM's normals point into the body
        }
    }

    bool mayMove() const
    {
        const Time& time = mesh_.time();
        return mesh_.dynamic() || (functionObject::postProcess &&
                                   isFile(time.globalPath() / time.constant() / "dynamicMeshDict"));
    }

    // This rank's points, carried back from the latest snapshot to time 0.
    pointField pointsAtZero(const sonopod_motion& motion) const
    {
        std::vector<double> xyz = seen_.back().xyz;
        sonopod_motion_carry(&motion, seen_.back().time, 0, meshPoints_.size(), xyz.data());
        return toPoints(xyz.data(), meshPoints_.size());
    }

    sonopod_motion fitMotion() const
    {
        double times[3];
        std::vector<double> all[3];
        for (int i = 0; i < 3; ++i)
        {
            times[i] = seen_[i].time;
            for (const pointField& part :
                 gatherAll(toPoints(seen_[i].xyz.data(), meshPoints_.size())))
            {
                const std::vector<double> xyz = toDoubles(part);
                all[i].insert(all[i].end(), xyz.begin(), xyz.end());
            }
        }
        const double* const xyz[3] = {all[0].data(), all[1].data(), all[2].data()};
        sonopod_motion motion;
        if (sonopod_motion_fit(&settings_.medium, all[0].size() / 3, times, xyz, &motion))
        {
            throw failure(text(sonopod_error(), ". Walls that move differently each need a "
                                                "function object of their own"));
        }
        return motion;
    }

    void gatherShape(const sonopod_motion& motion)
    {
        const List<pointField> points = gather(pointsAtZero(motion));
        const List<faceList> faces = gather(faces_);
        const labelListList zones = gather(zones_);
        const auto build = [&]
        {
            polygons all(names_);
            forAll(points, rank)
            {
                all.add(points[rank], faces[rank], zones[rank]);
            }
            sonopod_surface view = all.view();
            view.solid = 1;
            view.motion = motion;
            return makeShape(sonopod_shape_polygons, &view);
        };
        shape_.reset(new sharedShape(build));
        whole_ = shape_->surface();
    }

    bool matchOwnFaces(const sonopod_surface& whole)
    {
        polygons own(names_);
        own.add(pointsAtZero(whole.motion), faces_, zones_);
        const sonopod_surface view = own.view();
        const shape measured = makeShape(sonopod_shape_polygons, &view);
        scalarField sizes;
        const pointField wanted = markers(whole, sizes);
        const pointField mine = markers(*sonopod_shape_surface(measured.get()), sizes);
        // The search sorts by distance from a point, so that must be no centre of symmetry.
        const boundBox bounds(wanted, false);
        return matchPoints(mine, wanted, scalarField(0.1 * sizes), false, surfaceFaces_,
                           bounds.min() - bounds.mag() * vector(0.31, 0.47, 0.83));
    }

    // By position, because the order of faces depends on the decomposition.
    void matchFaces(bool mustMatch)
    {
        surfaceFaces_.clear();
        matched_ = returnReduce(faces_.empty() || matchOwnFaces(*whole_), andOp<bool>()) &&
                   returnReduce(faces_.size(), sumOp<label>()) == whole_->faces &&
                   !holders(whole_->faces, surfaceFaces_).found(-1);
        if (!matched_ && mustMatch)
        {
            throw failure("the walls' faces have changed, or some of them coincide");
        }
        if (!matched_)
        {
            warn("the walls or their motion are not those of the record so far. A new record "
                 "begins; the earlier one stays as it is");
            whole_ = nullptr;
            return;
        }
        double middle[3], radius;
        sonopod_surface_extent(whole_, middle, &radius);
        allowedMiss_ = 1e-4 * radius;
        if (!sonopod_surface_moves(whole_))
        {
            requireWallsAtRest();
        }
    }

    // The mesh stands still in an MRF zone, and only the walls' velocity shows that they turn.
    void requireWallsAtRest() const
    {
        const solverFields fields(mesh_, settings_);
        scalar fastest = 0, speed = 0;
        for (const label patchi : patches_)
        {
            const vectorField& U = fields.U().boundaryField()[patchi];
            fastest = max(fastest, max(mag(U & mesh_.boundary()[patchi].nf())));
            speed = max(speed, max(mag(U)));
        }
        reduce(fastest, maxOp<scalar>());
        // A wall may slide along itself.
        if (fastest > 0.1 * returnReduce(speed, maxOp<scalar>()) + 1e-9 * settings_.medium.c0)
        {
            throw failure(text("the walls stand still, but the fluid passes through them at up to ",
                               fastest,
                               " m/s, as in an MRF zone or with blowing. `type patches` needs "
                               "solid walls that move with the mesh"));
        }
    }

    void requireSameMotion() const
    {
        snapshot expected = seen_.back();
        sonopod_motion_carry(&surface()->motion, expected.time, mesh_.time().value(),
                             meshPoints_.size(), expected.xyz.data());
        scalar miss = 0;
        forAll(meshPoints_, i)
        {
            const point p(expected.xyz[3 * i], expected.xyz[3 * i + 1], expected.xyz[3 * i + 2]);
            miss = max(miss, magSqr(p - mesh_.points()[meshPoints_[i]]));
        }
        miss = Foam::sqrt(returnReduce(miss, maxOp<scalar>()));
        if (miss > allowedMiss_)
        {
            throw failure(text("the walls no longer move as one rigid body at a steady rate: they "
                               "are ",
                               miss, " m from where their motion so far would put them"));
        }
    }

    // A rotor may still be gathering speed before startTime, so this only warns.
    void previewMotion()
    {
        warned_ = true;
        try
        {
            fitMotion();
        }
        catch (const failure& error)
        {
            warn(text(error.what(), ". If that is still so at startTime, the run will stop"));
        }
    }

public:
    wallSurface(const fvMesh& mesh, const recordSettings& settings)
        : mesh_(mesh), settings_(settings)
    {
        allowKeywords(settings.surface, {"type", "patches"});
        choosePatches(settings.surface.get<wordRes>("patches"));
        collectFaces();
        if (returnReduce(faces_.size(), sumOp<label>()) == 0)
        {
            throw failure("the patches have no faces");
        }
    }

    void follow(bool recording) override
    {
        if (matched_)
        {
            if (mayMove())
            {
                requireSameMotion();
            }
            return;
        }
        // Points read from a file may be rounded, so the first snapshot is of the first step.
        seen_.push_back({mesh_.time().value(), toDoubles(pointField(mesh_.points(), meshPoints_))});
        if (seen_.size() > 3)
        {
            seen_.pop_front();
        }
        if (whole_)
        {
            // With no allowed miss yet, this is the first look at a stored surface.
            matchFaces(allowedMiss_ > 0);
        }
        else if (recording && (!mayMove() || seen_.size() == 3))
        {
            gatherShape(mayMove() ? fitMotion() : sonopod_motion{});
            matchFaces(true);
        }
        else if (!warned_ && mayMove() && seen_.size() == 3)
        {
            previewMotion();
        }
    }

    void relocate() override
    {
        collectFaces();
        seen_.clear();
        matched_ = false;
    }

    void resume(const fileName& folder) override
    {
        sonopod_model* opened = nullptr;
        const bool readable = sonopod_model_open(folder.c_str(), &opened) == SONOPOD_OK;
        model_.reset(opened);
        if (returnReduce(readable, andOp<bool>()) && sonopod_model_surface(opened)->solid)
        {
            whole_ = sonopod_model_surface(opened);
        }
    }

    const sonopod_surface* surface() const override
    {
        return matched_ ? whole_ : nullptr;
    }

    sparseWeights weights() const override
    {
        const sourceNumbering numbers(mesh_);
        sparseWeights rows;
        forAll(meshFaces_, i)
        {
            rows.add(surfaceFaces_[i], numbers.face(meshFaces_[i]), 1);
        }
        return rows;
    }

    labelList cells() const override
    {
        return labelList(labelUIndList(mesh_.faceOwner(), meshFaces_));
    }
};

std::unique_ptr<sampledShape> makeWallSurface(const fvMesh& mesh, const recordSettings& settings)
{
    return std::unique_ptr<sampledShape>(new wallSurface(mesh, settings));
}

}
}

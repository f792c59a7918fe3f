#include "flowChecks.H"

#include "ListListOps.H"
#include "coupledPolyPatch.H"
#include "localEulerDdtScheme.H"
#include "symmetryPlanePolyPatch.H"
#include "symmetryPolyPatch.H"
#include "wedgePolyPatch.H"

namespace Foam
{
namespace sonopod
{

static scalar median(const scalarList& mine)
{
    scalarList all = ListListOps::combine<scalarList>(gather(mine), accessOp<scalarList>());
    scalar* const middle = all.begin() + all.size() / 2;
    std::nth_element(all.begin(), middle, all.end());
    scalar value = Pstream::master() ? *middle : 0;
    broadcast(value);
    return value;
}

cellSize sizeOfCells(const fvMesh& mesh, const labelUList& cells)
{
    scalarList widths(cells.size()), thicknesses(cells.size());
    forAll(cells, i)
    {
        scalar largest = 0;
        for (const label facei : mesh.cells()[cells[i]])
        {
            largest = max(largest, mag(mesh.faceAreas()[facei]));
        }
        widths[i] = Foam::sqrt(largest);
        thicknesses[i] = mesh.cellVolumes()[cells[i]] / largest;
    }
    const scalar width = median(widths);
    return {width, median(thicknesses)};
}

void requirePhysicalTime(const fvMesh& mesh)
{
    if (mesh.steady() || fv::localEulerDdt::enabled(mesh))
    {
        throw failure("the ddt scheme is steadyState or localEuler, so the run has no physical "
                      "time. Sound needs a transient solver");
    }
}

void checkMedium(const solverFields& fields, const labelUList& cells, const sonopod_medium& medium,
                 bool porous)
{
    const label count = returnReduce(cells.size(), sumOp<label>());
    scalar p = 0, rho = 0;
    vector U = Zero;
    List<labelPair> places(cells.size());
    forAll(cells, i)
    {
        places[i] = {-1, cells[i]};
    }
    std::vector<solverFields::state> states(cells.size());
    fields.read(places, states.data());
    for (const solverFields::state& state : states)
    {
        p += state[0] / count;
        rho += state[1] / count;
        U += vector(state[2], state[3], state[4]) / count;
    }
    reduce(p, sumOp<scalar>());
    reduce(rho, sumOp<scalar>());
    reduce(U, sumOp<vector>());

    // A quarter covers the suction on a blade. A gas has p0 = rho0 c0^2 / gamma.
    const scalar stiffness = medium.rho0 * sqr(medium.c0);
    if (mag(p - medium.p0) > 0.25 * stiffness / 1.4)
    {
        throw failure(text("p0 is ", medium.p0, ", but the pressure at the surface is ", p,
                           fields.kinematic() ? ", as p0 + rho0 times the solver's p" : ""));
    }
    if (mag(rho - medium.rho0) > 0.25 * rho)
    {
        throw failure(text("rho0 is ", medium.rho0, ", but the density at the surface is ", rho));
    }
    const vector U0(medium.U0[0], medium.U0[1], medium.U0[2]);
    if (porous && mag(U - U0) > 0.03 * medium.c0)
    {
        warn(text("U0 is ", text(U0), ", but the mean velocity on the surface is ", text(U),
                  ". Set U0 to the free stream's velocity"));
    }
}

template <class Test>
static bool anyPatch(const fvMesh& mesh, const Test& test)
{
    bool found = false;
    for (const polyPatch& patch : mesh.boundaryMesh())
    {
        found = found || (patch.size() > 0 && test(patch));
    }
    return returnReduce(found, orOp<bool>());
}

static bool isMirror(const polyPatch& patch)
{
    return isA<symmetryPolyPatch>(patch) || isA<symmetryPlanePolyPatch>(patch);
}

static bool isSectorSide(const polyPatch& patch)
{
    const auto* coupled = dynamic_cast<const coupledPolyPatch*>(&patch);
    return coupled && !coupled->parallel();
}

std::string reasonAgainstAcoustics(const fvMesh& mesh, bool freeField)
{
    if (anyPatch(mesh, [](const polyPatch& patch) { return isA<wedgePolyPatch>(patch); }))
    {
        return "the mesh is a wedge, and FW-H needs the whole 3-D surface";
    }
    if (mesh.nSolutionD() < 3)
    {
        return "the mesh is 2-D (it has empty patches), and FW-H here is 3-D";
    }
    const std::string remedy = ", so the surface holds only part of the source. If such patches "
                               "are merely far boundaries, run with `freeField true;`";
    if (!freeField && anyPatch(mesh, isMirror))
    {
        return "the mesh has a symmetry plane" + remedy;
    }
    if (!freeField && anyPatch(mesh, isSectorSide))
    {
        return "the mesh is a sector between rotational cyclic patches" + remedy;
    }
    return "";
}

}
}

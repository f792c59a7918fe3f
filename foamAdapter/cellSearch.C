#include "cellSearch.H"

#include "cyclicAMIPolyPatch.H"
#include "emptyPolyPatch.H"
#include "globalIndex.H"
#include "indexedOctree.H"
#include "syncTools.H"
#include "tetPointRef.H"
#include "treeDataPoint.H"

#include <numeric>

namespace Foam
{
namespace sonopod
{

// As a share of a cell. Rounding must not drop a point that lies on a face of the mesh.
static const scalar margin = 1e-4;

// The two sides of a sliding interface have different facets, and leave gaps between them.
static const scalar slidingMargin = 0.5;

static const label longestWalk = 20; // cells

static bitSet slidingCells(const polyMesh& mesh)
{
    bitSet cells;
    for (const polyPatch& patch : mesh.boundaryMesh())
    {
        const auto* sliding = dynamic_cast<const cyclicAMIPolyPatch*>(&patch);
        if (sliding && sliding->parallel() && !sliding->separated())
        {
            cells.set(patch.faceCells());
        }
    }
    return cells;
}

static treeBoundBox cellBounds(const polyMesh& mesh, label cell, scalar reach)
{
    treeBoundBox bounds(boundBox::invertedBox);
    for (const label facei : mesh.cells()[cell])
    {
        bounds.add(mesh.points(), mesh.faces()[facei]);
    }
    bounds.inflate(reach);
    return bounds;
}

// polyMesh::findCell would do, but it leaves the mesh with base points that the solver then
// writes, and loses points that lie on a face.
void cellSearch::tryCell(label cell, double penalty, double reach, label index,
                         const point& position)
{
    const pointField& points = mesh_.points();
    scalar best = -reach;
    for (const label facei : mesh_.cells()[cell])
    {
        const face& corners = mesh_.faces()[facei];
        for (label next = 2; next < corners.size() && best < 0; ++next)
        {
            const triFace base(corners[0], corners[next - 1], corners[next]);
            const tetPointRef tet(mesh_.cellCentres()[cell], points[base[0]], points[base[1]],
                                  points[base[2]]);
            // At unit size, because pointToBarycentric takes small for degenerate.
            const scalar size = Foam::cbrt(mag(tet.mag()));
            if (size < 1e-3 * Foam::cbrt(mesh_.cellVolumes()[cell]))
            {
                continue;
            }
            const point b = (tet.b() - tet.a()) / size, c = (tet.c() - tet.a()) / size;
            const point d = (tet.d() - tet.a()) / size;
            const barycentric weights =
                tetPointRef(point::zero, b, c, d).pointToBarycentric((position - tet.a()) / size);
            if (cmptMin(weights) > best)
            {
                // Among equal cells, the point lies deepest in the one that is taken.
                best = cmptMin(weights);
                if (!found_.found(index) || penalty - best < found_[index].penalty)
                {
                    found_.set(index, {cell, base, weights, penalty - best});
                }
            }
        }
    }
}

void cellSearch::tryCells(const pointField& positions, const labelUList& nearby,
                          const overlapRanking& ranking)
{
    const pointField points(positions, nearby);
    const treeBoundBox bounds = boxAround(points);
    const indexedOctree<treeDataPoint> tree(treeDataPoint(points), bounds, 12, 8, 3);
    const bitSet sliding = slidingCells(mesh_);
    for (label cell = 0; cell < mesh_.nCells(); ++cell)
    {
        const scalar reach = sliding.test(cell) ? slidingMargin : margin;
        const treeBoundBox box = cellBounds(mesh_, cell, reach);
        if (box.overlaps(bounds) && !holes_.test(cell))
        {
            for (const label index : tree.findBox(box))
            {
                tryCell(cell, ranking.penalty(cell), reach, nearby[index], points[index]);
            }
        }
    }
}

// Each time through the face that the point lies farthest beyond, up to this rank's boundary.
void cellSearch::walk(label cell, label index, const point& position, const overlapRanking& ranking)
{
    for (label n = 0; n < longestWalk && !holes_.test(cell); ++n)
    {
        label next = -1;
        scalar farthest = -GREAT;
        for (const label facei : mesh_.cells()[cell])
        {
            if (mesh_.isInternalFace(facei))
            {
                const bool owns = mesh_.faceOwner()[facei] == cell;
                const vector outward = (owns ? 1 : -1) * normalised(mesh_.faceAreas()[facei]);
                const scalar beyond = (position - mesh_.faceCentres()[facei]) & outward;
                if (beyond > farthest)
                {
                    farthest = beyond;
                    next = owns ? mesh_.faceNeighbour()[facei] : mesh_.faceOwner()[facei];
                }
            }
        }
        // A warped face may put the point on either of its sides.
        if (farthest < 0.1 * Foam::cbrt(mesh_.cellVolumes()[cell]) && ranking.isSound(cell))
        {
            tryCell(cell, 0, margin, index, position);
        }
        if (found_.found(index) || next < 0)
        {
            return;
        }
        cell = next;
    }
}

cellSearch::cellSearch(const fvMesh& mesh, const pointField& positions, const cellSearch* last,
                       bool carried)
    : mesh_(mesh), holes_(holeCells(mesh))
{
    const overlapRanking ranking(mesh, holes_, carried);
    labelList walked(positions.size(), 0);
    if (last)
    {
        forAllConstIters(last->found_, entry)
        {
            walk(entry.val().cell, entry.key(), positions[entry.key()], ranking);
            walked[entry.key()] = found_.found(entry.key());
        }
        combineAll(walked, maxEqOp<label>());
        if (!walked.found(0))
        {
            return;
        }
    }

    DynamicList<label> nearby;
    boundBox own(mesh.points(), false);
    if (mesh.nCells() > 0)
    {
        own.inflate(slidingCells(mesh).any() ? 0.05 : margin);
    }
    forAll(positions, index)
    {
        if (!walked[index] && own.contains(positions[index]))
        {
            nearby.append(index);
        }
    }
    if (!nearby.empty())
    {
        tryCells(positions, nearby, ranking);
    }
    keepBest(positions.size());
}

// Leaves each point to one rank.
void cellSearch::keepBest(label points)
{
    List<double> lowest(points, HUGE_VAL);
    forAllConstIters(found_, entry)
    {
        lowest[entry.key()] = entry.val().penalty;
    }
    combineAll(lowest, [](double& a, double b) { a = std::min(a, b); });
    found_.filterKeys([&](label index) { return found_[index].penalty == lowest[index]; });
    labelList ranks(points, -1);
    const labelList mine = found_.toc();
    UIndirectList<label>(ranks, mine) = Pstream::myProcNo();
    combineAll(ranks, maxEqOp<label>());
    missing_ = findIndices(ranks, -1);
    found_.filterKeys([&](label index) { return ranks[index] == Pstream::myProcNo(); });
}

const labelList& cellSearch::missing() const
{
    return missing_;
}

const bitSet& cellSearch::holes() const
{
    return holes_;
}

labelList cellSearch::cells() const
{
    DynamicList<label> cells;
    forAllConstIters(found_, entry)
    {
        cells.append(entry.val().cell);
    }
    return labelList(cells);
}

// From the spread of the vertices, which gives a cube its side in every direction.
std::vector<sonopod_depth> cellSearch::depths(const double* areas) const
{
    std::vector<sonopod_depth> depths;
    forAllConstIters(found_, entry)
    {
        const label cell = entry.val().cell;
        const vector normal = normalised(toPoints(areas + 3 * entry.key(), 1)[0]);
        const pointField corners(mesh_.cells()[cell].points(mesh_.faces(), mesh_.points()));
        const scalarField heights(corners & normal);
        const scalar depth = 2 * Foam::sqrt(average(sqr(heights - average(heights))));
        if (depth > 0)
        {
            depths.push_back({entry.key(), depth});
        }
    }
    return depths;
}

static bool isSectorSide(const polyPatch& patch)
{
    return isA<coupledPolyPatch>(patch) && !refCast<const coupledPolyPatch>(patch).parallel();
}

// Joins what the ranks that share a vertex know of it.
static void synchronise(const polyMesh& mesh, Map<weightedSources>& byVertex)
{
    // Weights cannot turn a velocity, so nothing passes from one side of a sector to the other.
    const auto passOn = [](const coupledPolyPatch& patch, Map<weightedSources>& passed)
    {
        if (isSectorSide(patch))
        {
            passed.clear();
        }
    };
    syncTools::syncPointMap(mesh, byVertex, plusEqOp<weightedSources>(), passOn);
}

// On each rank that shares one, with no sources yet.
Map<weightedSources> cellSearch::verticesRead() const
{
    Map<weightedSources> byVertex;
    forAllConstIters(found_, entry)
    {
        for (const label vertex : entry.val().vertices)
        {
            byVertex.insert(vertex, weightedSources(16));
        }
    }
    synchronise(mesh_, byVertex);
    return byVertex;
}

labelList cellSearch::cellsRead() const
{
    const bitSet vertices(mesh_.nPoints(), verticesRead().toc());
    bitSet read(mesh_.nCells());
    forAll(mesh_.faces(), facei)
    {
        const face& corners = mesh_.faces()[facei];
        if (std::any_of(corners.begin(), corners.end(), [&](label i) { return vertices.test(i); }))
        {
            read.set(mesh_.faceOwner()[facei]);
            read.set(mesh_.isInternalFace(facei) ? mesh_.faceNeighbour()[facei] : -1);
        }
    }
    return read.toc();
}

// As in volPointInterpolation, a vertex is the inverse-distance mean of its boundary faces, or of
// its cells if it has none. The weights are not yet normalised.
static void weighVertices(const fvMesh& mesh, const bitSet& holes, const globalIndex& numbers,
                          Map<weightedSources>& byVertex)
{
    Map<weightedSources> onBoundary(byVertex);
    const bitSet wanted(mesh.nPoints(), byVertex.toc());
    const auto add =
        [&](Map<weightedSources>& to, label facei, label cell, label source, const point& centre)
    {
        for (const label vertex : mesh.faces()[facei])
        {
            if (wanted.test(vertex) && !holes.test(cell))
            {
                to[vertex].set(numbers.toGlobal(source), 1 / mag(mesh.points()[vertex] - centre));
            }
        }
    };

    forAll(mesh.cells(), cell)
    {
        for (const label facei : mesh.cells()[cell])
        {
            add(byVertex, facei, cell, cell, mesh.cellCentres()[cell]);
        }
    }
    for (const polyPatch& patch : mesh.boundaryMesh())
    {
        if (!isA<emptyPolyPatch>(patch) && !isOverset(patch) &&
            (!mesh.boundary()[patch.index()].coupled() ||
             (isSectorSide(patch) && patch.index() < mesh.boundaryMesh().nNonProcessor())))
        {
            for (label facei = patch.start(); facei < patch.start() + patch.size(); ++facei)
            {
                add(onBoundary, facei, mesh.faceOwner()[facei], sourceOfFace(mesh, facei),
                    mesh.faceCentres()[facei]);
            }
        }
    }
    synchronise(mesh, byVertex);
    synchronise(mesh, onBoundary);
    forAllConstIters(onBoundary, entry)
    {
        if (!entry.val().empty())
        {
            byVertex.set(entry.key(), entry.val());
        }
    }
}

std::vector<sonopod_weight> cellSearch::weights() const
{
    const globalIndex numbers(mesh_.nCells() + mesh_.nBoundaryFaces());
    Map<weightedSources> byVertex = verticesRead();
    weighVertices(mesh_, holes_, numbers, byVertex);

    std::vector<sonopod_weight> weights;
    forAllConstIters(found_, entry)
    {
        const tetrahedron& tet = entry.val();
        weights.push_back({entry.key(), int(Pstream::myProcNo()), tet.cell, tet.weights[0]});
        forAll(tet.vertices, corner)
        {
            const weightedSources& around = byVertex[tet.vertices[corner]];
            const scalar total = std::accumulate(around.begin(), around.end(), scalar(0));
            forAllConstIters(around, source)
            {
                const int rank = numbers.whichProcID(source.key());
                weights.push_back({entry.key(), rank, numbers.toLocal(rank, source.key()),
                                   tet.weights[corner + 1] * source.val() / total});
            }
        }
    }
    return weights;
}

}
}

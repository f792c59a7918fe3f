// Finds points in the mesh as it is now, and gives the weights of OpenFOAM's cellPoint
// interpolation. The holes of an overset mesh hold no point and have no weight.
#pragma once

#include "overset.H"

#include "barycentric.H"
#include "triFace.H"

namespace Foam
{
namespace sonopod
{

// By the number of the source over all ranks.
using weightedSources = Map<scalar>;

// All members are collective.
class cellSearch
{
    // A cell's centre and three of its vertices.
    struct tetrahedron
    {
        label cell;
        triFace vertices;
        barycentric weights;
        double penalty; // the lowest is taken
    };

    const fvMesh& mesh_;
    const bitSet holes_;
    Map<tetrahedron> found_; // of the points that this rank answers for
    labelList missing_;

    void tryCell(label cell, double penalty, double reach, label index, const point& position);
    void walk(label cell, label index, const point& position, const overlapRanking& ranking);
    void keepBest(label points);
    void tryCells(const pointField& positions, const labelUList& nearby,
                  const overlapRanking& ranking);
    Map<weightedSources> verticesRead() const;

public:
    // Every rank passes all the points. Each is first looked for near its cell in the `last`
    // search, which must have the same numbering. `carried` is as for overlapRanking.
    cellSearch(const fvMesh& mesh, const pointField& positions, const cellSearch* last = nullptr,
               bool carried = false);

    // The points outside the mesh; the same on every rank.
    const labelList& missing() const;

    // This rank's, at the search.
    const bitSet& holes() const;

    // This rank's cells that hold a point, once for each.
    labelList cells() const;

    // How deep each of those cells is along its point's normal. `areas` are [points][3].
    std::vector<sonopod_depth> depths(const double* areas) const;

    // This rank's cells that any point's weights read, or would if they were not holes.
    labelList cellsRead() const;

    // With the points as faces.
    std::vector<sonopod_weight> weights() const;
};

}
}

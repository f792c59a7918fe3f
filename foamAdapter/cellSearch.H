// Finds points in the mesh, once, and gives the weights of OpenFOAM's cellPoint interpolation.
#pragma once

#include "stencil.H"

#include "barycentric.H"
#include "triFace.H"

namespace Foam
{
namespace sonopod
{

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
    };

    const fvMesh& mesh_;
    Map<tetrahedron> found_; // of the points that this rank answers for
    labelList missing_;

    void tryCell(label cell, label index, const point& position);
    void tryCells(const pointField& positions, const labelUList& nearby);
    Map<weightedSources> verticesRead() const;

public:
    // Every rank passes all the points.
    cellSearch(const fvMesh& mesh, const pointField& positions);

    // The points outside the mesh; the same on every rank.
    const labelList& missing() const;

    // This rank's cells that hold a point, once for each.
    labelList cells() const;

    // This rank's cells that any point's weights read.
    labelList cellsRead() const;

    // With the points as faces.
    sparseWeights weights() const;
};

}
}

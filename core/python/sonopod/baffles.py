"""Walls whose shape does not tell where the fluid is: baffles, and open ones."""
from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ._c import Array, FileError
from .surface import Surface


@dataclass
class Walls:
    surface: Surface
    kept: Array  # which of the files' faces it has
    twins: Array  # [pairs, 2]: a face that was dropped, and the one that it repeats


def _corners(surface: Surface) -> list[tuple[int, ...]]:
    """Each face's points, from the lowest on. Points that coincide take the first one's number."""
    assert surface.points is not None and surface.face_offsets is not None
    _, first, same = np.unique(surface.points + 0.0, return_index=True, return_inverse=True, axis=0)
    faces = np.split(first[same.ravel()][surface.face_vertices], surface.face_offsets[1:-1])
    return [tuple(np.roll(face, -face.argmin()).tolist()) for face in faces]


def _most_unmatched(faces: list[tuple[int, ...]]) -> int:
    """Neighbours run along their edge in opposite senses, however many meet there. So this is 0 if
    the faces are closed, 1 if they are open, and more if they are wound both ways."""
    edges = Counter(edge for face in faces for edge in zip(face, face[1:] + face[:1]))
    return max(count - edges[end, start] for (start, end), count in edges.items())


def as_wound(whole: Surface, from_file: bool) -> Walls | None:
    """The walls with both sides of each baffle; None if their winding needs mending instead.

    Only its winding tells which side a face is on. All faces therefore turn together, as OpenFOAM's
    patches must, whose normals leave the fluid. Only closed walls and those from a geometry file
    turn out of the volume that they enclose.
    """
    faces, sizes = _corners(whole), np.linalg.norm(whole.areas, axis=1)
    first: dict[tuple[int, ...], int] = {}
    pairs = [(i, first.setdefault(face, i)) for i, face in enumerate(faces) if sizes[i] > 0]
    if (unmatched := _most_unmatched(list(first))) > 1:
        if any(face[:1] + face[:0:-1] in first for face in first):
            raise FileError("the faces are wound both ways, so a baffle's sides cannot be told")
        return None
    kept = np.array(list(first.values()))
    centres, areas = whole.centres[kept], whole.areas[kept]
    offsets = centres - np.average(centres, axis=0, weights=sizes[kept])
    encloses = (offsets * areas).sum() > 1e-4 * sizes[kept].sum() ** 1.5
    outward = encloses and (from_file or not unmatched)
    polygons = [faces[i] if outward else faces[i][::-1] for i in kept]
    assert whole.zone is not None
    surface = replace(
        whole,
        centres=centres,
        areas=areas if outward else -areas,
        zone=whole.zone[kept],
        face_offsets=np.cumsum([0] + [len(polygon) for polygon in polygons]),
        face_vertices=np.concatenate(polygons),
        solid=True,
    )
    return Walls(surface, kept, np.array([p for p in pairs if p[0] != p[1]], int).reshape(-1, 2))

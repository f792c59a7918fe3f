"""Faces for the raw and boundaryData formats, which hold positions alone."""
from __future__ import annotations

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Iterator

import numpy as np

from ._c import Array, FileError
from .matching import nearest, reordering, rounding_of
from .snapshot import Snapshot
from .vtk_files import read_file, read_patches


def _candidates(folder: Path, given: Path | None) -> Iterator[Snapshot]:
    """What the user names, or else what the case above postProcessing could have sampled."""
    if given and not given.is_dir():
        yield replace(read_file(given), from_file=True)
        return
    above = [path.parent for path in folder.resolve().parents if path.name == "postProcessing"]
    for case in [given] if given else above[:1]:
        for file in sorted(case.glob("constant/triSurface/*")):
            with contextlib.suppress(FileError):
                yield replace(read_file(file), from_file=True)
        with contextlib.suppress(FileError):
            yield read_patches(case)


def _fit(shape: Snapshot, positions: Array) -> tuple[Snapshot, Array | None] | None:
    """The faces with these centres; or those with these corners, and each point's position."""
    faces, rounding = shape.surface(), rounding_of(positions)
    # Two ways to find the centre of a warped face differ a little.
    reach = rounding + 0.02 * np.linalg.norm(faces.areas, axis=1) ** 0.5
    if (found := nearest(faces.centres, positions, reach)) is not None:
        return shape.only(found), None
    points, same = np.unique(shape.points, axis=0, return_inverse=True)
    if (found := nearest(points, positions, rounding)) is None:
        return None
    sampled = np.isin(same.ravel(), found)[shape.face_vertices]
    whole = np.flatnonzero(np.logical_and.reduceat(sampled, shape.face_offsets[:-1]))
    part = shape.only(whole)
    return (part, nearest(positions, part.points, 2 * rounding)) if len(whole) else None


class Geometry:
    """Every position must be a face's centre, or every one a corner, so no wrong file can pass."""

    def __init__(self, folder: Path, given: Path | None) -> None:
        self._folder, self._given = folder, given
        self._shape: Snapshot | None = None
        self._of_points: Array | None = None

    def _find(self, positions: Array, areas: Array | None) -> Snapshot:
        self._first = self._latest = positions
        self._order: Array = np.arange(len(positions))
        for candidate in _candidates(self._folder, self._given):
            if fitted := _fit(candidate, positions):
                shape, self._of_points = fitted
                return replace(shape, from_file=candidate.from_file)
        if areas is not None and not self._given:
            return Snapshot(positions, np.arange(len(positions) + 1), self._order, {}, set(), areas)
        raise FileError(
            f"the positions in {self._folder} are neither the centres nor the corners of the faces "
            f"in {self._given}"
            if self._given
            else f"the files in {self._folder} hold positions but no faces, and no surface of the "
            "case fits them. Name the STL, OBJ, vtk or vtp file that was sampled with --geometry"
        )

    def snapshot(
        self, path: Path, positions: Array, fields: dict[str, Array], areas: Array | None
    ) -> Snapshot:
        self._shape = self._shape or self._find(positions, areas)
        if not np.array_equal(positions, self._latest):
            order = reordering(positions, self._first)
            if order is None:
                raise FileError(f"the positions in {path} are new; the surface must stand still")
            self._latest, self._order = positions, order
        if any(len(values) != len(positions) for values in fields.values()):
            raise FileError(f"{path} does not hold a value for each of {len(positions)} positions")
        at_points = self._of_points is not None
        rows = self._order[self._of_points] if at_points else self._order
        fields = {name: values[rows] for name, values in fields.items()}
        return replace(self._shape, fields=fields, per_point=set(fields) if at_points else set())

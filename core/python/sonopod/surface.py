"""The surface and the medium around it."""
from __future__ import annotations

import weakref
from ctypes import POINTER, byref, c_char_p, c_double, c_int64, c_void_p
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _c
from ._c import Array
from .symmetry import Symmetry

Vector = Sequence[float]
Geometry = Callable[[int], Sequence[ArrayLike]]


@dataclass(frozen=True)
class Medium:
    """The ambient state, and a uniform mean flow."""

    c0: float
    rho0: float
    p0: float
    U0: Vector = (0, 0, 0)

    def to_c(self) -> Any:
        return _c.medium(self.c0, self.rho0, self.p0, tuple(self.U0))


@dataclass(frozen=True)
class Motion:
    """A rigid motion; omega is a vector in rad/s.

    One that is not steady has a `path` [knots, 8]: a time, a quaternion (w, x, y, z) for the turn
    about `origin`, and a shift. Before its first knot the motion is steady, unless `unsteady`.
    """

    origin: Vector = (0, 0, 0)
    omega: Vector = (0, 0, 0)
    velocity: Vector = (0, 0, 0)
    unsteady: bool = False
    path: Array | None = field(default=None, compare=False, repr=False)

    @property
    def moves(self) -> bool:
        return any(self.omega) or any(self.velocity) or self.unsteady or self.path is not None

    def shaft_angles(self, times: ArrayLike) -> Array:
        """How far the surface's own geometry has turned about its shaft, in rad."""
        given = _c.array("times", times, (-1,))
        angles = np.zeros(len(given))
        arrays = _c.pointer(given), _c.pointer(angles)
        _c.call("motion_shaft_angles", byref(self.to_c()), c_int64(len(given)), *arrays)
        return angles

    def to_c(self) -> Any:
        view = _c.motion(tuple(self.origin), tuple(self.omega), tuple(self.velocity), self.unsteady)
        if self.path is not None:
            view.knots, view.path = len(self.path), _c.pointer(_c.array("path", self.path, (-1, 8)))
        return view

    @staticmethod
    def from_c(view: Any) -> "Motion":
        steady = tuple(view.origin), tuple(view.omega), tuple(view.velocity)
        path = _c.copy(view.path, view.knots, 8) if view.knots else None
        return Motion(*steady, bool(view.unsteady), path)


class _Followed:
    """Keeps alive what the library reads a surface's deformation from."""

    def __init__(self, first: "Surface", times: Array, geometry: Geometry) -> None:
        shape = len(first.centres), 3
        errors: list[BaseException] = []

        def read(_: Any, sample: int, *outputs: Any) -> int:
            try:
                for name, values, output in zip(("centres", "areas"), geometry(sample), outputs):
                    np.ctypeslib.as_array(output, shape)[:] = _c.array(name, values, shape)
            except BaseException as error:  # it cannot pass through the library
                errors.append(error)
                _c.call("fail", 1, b"%s", str(error).encode())
                return 1
            return 0

        self._given = c_int64(len(times)), _c.pointer(times), _c.geometry_reader(read), None
        try:
            handle = _c.create(
                c_void_p, "moving_surface_create", byref(first._view()), *self._given
            )
        except _c.Error as refusal:
            raise errors[0] if errors else refusal from None
        weakref.finalize(self, _c.call, "moving_surface_destroy", handle)
        self.view = _c.call("moving_surface_view", handle, returns=POINTER(_c.surface)).contents


@dataclass(frozen=True, eq=False)
class Surface:
    """Face centres and outward area vectors [faces, 3], with polygons if known.

    They are those of time 0 if the motion is steady; `Source.geometry` gives them at any time.
    """

    centres: Array
    areas: Array
    zone: Array | None = None
    zone_names: Sequence[str] = ("surface",)
    points: Array | None = None
    face_offsets: Array | None = None
    face_vertices: Array | None = None
    solid: bool = False
    motion: Motion = Motion()
    volume: bool = False  # the faces stand for cells, and areas[:, 0] are their volumes
    symmetry: Symmetry = Symmetry()
    deforms: bool = False  # or has rigid bodies that move differently
    cell_sizes: Array | None = None  # [zones]: how deep the solver's cells are along the normals
    _followed: _Followed | None = field(default=None, repr=False)

    @staticmethod
    def sphere(centre: Vector, radius: float, spacing: float) -> "Surface":
        middle = _c.vector(*centre)
        return _take(
            _c.create(c_void_p, "shape_sphere", middle, c_double(radius), c_double(spacing))
        )

    @staticmethod
    def from_polygons(
        points: ArrayLike, face_offsets: ArrayLike, face_vertices: ArrayLike
    ) -> "Surface":
        """Face i has the points face_vertices[face_offsets[i]:face_offsets[i + 1]], anticlockwise
        as seen from outside."""
        offsets = np.asarray(face_offsets)
        unknown = np.zeros((len(offsets) - 1, 3))
        polygons = Surface(
            unknown,
            unknown,
            None,
            ("surface",),
            np.asarray(points),
            offsets,
            np.asarray(face_vertices),
        )
        return _take(_c.create(c_void_p, "shape_polygons", byref(polygons._view())))

    def moving(self, times: ArrayLike, geometry: Geometry) -> "Surface":
        """This surface, which is that of the first time, with the motion that takes it through
        `geometry(n)`: the centres and the areas at each of the times. A recorder calls that again
        if the surface deforms."""
        followed = _Followed(self, _c.array("times", times, (-1,)).copy(), geometry)
        return replace(Surface.from_c(followed.view), _followed=followed)

    def mended(self) -> tuple["Surface", dict[str, int]]:
        """With outward normals, and without empty and duplicate faces; and counts of the faults."""
        shape, found = c_void_p(), _c.findings()
        _c.run("shape_mend", byref(self._view()), byref(shape), byref(found))
        return _take(shape), {name: getattr(found, name) for name, _ in found._fields_}

    def extent(self) -> tuple[Array, float]:
        """The middle of the bounding box, and the distance to the farthest face."""
        middle, radius = np.zeros(3), c_double()
        _c.call("surface_extent", byref(self._view()), _c.pointer(middle), byref(radius))
        return middle, radius.value

    def to_c(self) -> Any:
        """For a recorder: refuses areas that do not fit the centres."""
        if self.deforms and not self._followed:
            raise _c.InputError("this surface deforms; give it its geometry with `moving`")
        view = self._view()
        _c.run("surface_check", byref(view))
        return view

    def _view(self) -> Any:
        centres = _c.array("centres", self.centres, (-1, 3))
        faces = len(centres)
        zone = np.zeros(faces) if self.zone is None else self.zone
        names = [name.encode() for name in self.zone_names]
        view = _c.surface(
            faces,
            _c.pointer(centres),
            _c.pointer(_c.array("areas", self.areas, (faces, 3))),
            _c.pointer(_c.array("zone", zone, (faces,), np.int32)),
            len(names),
            (c_char_p * len(names))(*names),
            solid=self.solid,
            volume=self.volume,
            motion=self.motion.to_c(),
            deformation=self._followed.view.deformation if self._followed else None,
            bodies=self._followed.view.bodies if self._followed else None,
            symmetry=self.symmetry.to_c(),
        )
        if self.cell_sizes is not None:
            view.cell_sizes = _c.pointer(_c.array("cell_sizes", self.cell_sizes, (len(names),)))
        if self.points is not None:
            if self.face_offsets is None or self.face_vertices is None:
                raise _c.InputError("points need face_offsets and face_vertices")
            offsets = _c.array("face_offsets", self.face_offsets, (faces + 1,), np.int64)
            corners = _c.array("face_vertices", self.face_vertices, (int(offsets.max()),), np.int64)
            view.points = len(self.points)
            view.point_xyz = _c.pointer(_c.array("points", self.points, (-1, 3)))
            view.face_offsets, view.face_vertices = _c.pointer(offsets), _c.pointer(corners)
        return view

    @staticmethod
    def from_c(view: Any) -> "Surface":
        polygons: list[Any] = [None] * 3
        if view.points:
            polygons = [
                _c.copy(view.point_xyz, view.points, 3),
                _c.copy(view.face_offsets, view.faces + 1),
                _c.copy(view.face_vertices, view.face_offsets[view.faces]),
            ]
        return Surface(
            _c.copy(view.centres, view.faces, 3),
            _c.copy(view.areas, view.faces, 3),
            _c.copy(view.zone, view.faces),
            tuple(name.decode(errors="replace") for name in view.zone_names[: view.zones]),
            polygons[0],
            polygons[1],
            polygons[2],
            bool(view.solid),
            Motion.from_c(view.motion),
            bool(view.volume),
            Symmetry.from_c(view.symmetry),
            bool(view.deformation or view.bodies),
            _c.copy(view.cell_sizes, view.zones) if view.cell_sizes else None,
        )


def _take(shape: Any) -> Surface:
    try:
        return Surface.from_c(_c.call("shape_surface", shape, returns=POINTER(_c.surface)).contents)
    finally:
        _c.call("shape_destroy", shape)

"""Write the surface and its fields as the patch file and the loading file of PSU-WOPWOP.

A wall gives its pressure, and a porous surface density, momentum and pressure. The fields keep the
model's fieldTolerance, not the tolerance of its sound: their far field can be over 10 dB off.

Example:
  sonopod wopwop postProcessing/noise --start 0.01 -o wopwop"""
from __future__ import annotations

from ctypes import byref, c_double, c_int, c_int64
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from . import __version__, _c, command
from ._c import Array, InputError
from .calling import listed
from .source import Model

MAGIC, VERSION = 42, (1, 0)
PATCH, LOADING = 1, 2
UNSTRUCTURED, FACE_CENTRED, SINGLE, GROUND_FIXED = 2, 2, 1, 1
CONSTANT, APERIODIC = 1, 3
PRESSURE, FLOW = 1, 3
SAMPLES_PER_PERIOD, VALUES_AT_ONCE = 16, 4_000_000
COMMENT = f"Written by sonopod {__version__}, in SI units, in the frame of the medium at rest"


def put(file: BinaryIO, kind: str, *values: Any) -> None:
    for one in values:
        file.write(np.asarray(one).astype(kind).tobytes())


def put_text(file: BinaryIO, text: str, length: int) -> None:
    file.write(text.encode("ascii", "replace")[:length].ljust(length))


def squares(centres: Array, areas: Array) -> Array:
    """Corners [faces * 4, 3] that stand in for unknown polygons, anticlockwise from outside."""
    size = np.linalg.norm(areas, axis=1, keepdims=True).clip(1e-300)
    first = np.cross(areas / size, np.eye(3)[np.abs(areas).argmin(1)])
    first *= (size / 2) ** 0.5 / np.linalg.norm(first, axis=1, keepdims=True).clip(1e-300)
    second = np.cross(areas / size, first)
    return (centres[:, None] + np.stack([first, second, -first, -second], 1)).reshape(-1, 3)


class Zones:
    """The model's zones that have faces, each with nodes of its own."""

    def __init__(self, model: Model) -> None:
        self._model, whole = model, model.surface
        count = len(whole.centres)
        offsets, corners = whole.face_offsets, whole.face_vertices
        if offsets is None or corners is None:
            offsets, corners = 4 * np.arange(count + 1), np.arange(4 * count)
            self._squares = squares(whole.centres, whole.areas)
        zone = np.zeros(count, int) if whole.zone is None else whole.zone
        sizes = np.diff(offsets)
        self.names, self.faces, self.nodes, self.connectivity = [], [], [], []
        for number in np.unique(zone):
            faces = np.flatnonzero(zone == number)
            nodes, own = np.unique(corners[np.repeat(zone == number, sizes)], return_inverse=True)
            polygons = np.split(own + 1, np.cumsum(sizes[faces])[:-1])
            self.names.append(whole.zone_names[number])
            self.faces.append(faces)
            self.nodes.append(nodes)
            # Each face's count of nodes, then those clockwise from outside.
            self.connectivity.append(np.concatenate([[len(one), *one[::-1]] for one in polygons]))

    def geometry(self, time: float) -> tuple[Array, Array]:
        """All nodes and all area vectors, as the solver has them."""
        model, surface = self._model, self._model._handle.contents.surface
        centres, areas, _ = model.geometry(time)
        if model.surface.points is not None:
            points = np.zeros_like(model.surface.points)
            _c.run("surface_points_at", surface, c_double(time), _c.pointer(points))
            return points, areas
        # A square keeps its corners' order as it turns, or they would jump from step to step.
        arms = self._squares.reshape(-1, 4, 3) - model.surface.centres[:, None]
        several = _c.call("surface_bodies", surface, returns=c_int) > 1
        turns = np.zeros((len(arms) if several else 1, 18))
        for face, pose in enumerate(turns):
            motion = _c.call("face_motion", surface, c_int64(face), returns=_c.motion)
            _c.call("motion_pose", byref(motion), c_double(time), _c.pointer(pose))
        turned = arms @ turns[:, :9].reshape(-1, 3, 3).transpose(0, 2, 1)
        return (centres[:, None] + turned).reshape(-1, 3), areas


def write_patch(path: Path, model: Model, zones: Zones, times: Array) -> None:
    """In a mean flow, the surface flies against it."""
    flow = np.array(model.medium.U0)
    moves = model.surface.motion.moves or model.surface.deforms or flow.any()
    with open(path, "wb") as file:
        put(file, "<i4", MAGIC, VERSION)
        put_text(file, "Pa", 32)
        put_text(file, COMMENT, 1024)
        put(file, "<i4", PATCH, len(zones.names), UNSTRUCTURED, APERIODIC if moves else CONSTANT)
        put(file, "<i4", FACE_CENTRED, SINGLE, 0, 0)
        for name, nodes, faces, cells in zip(
            zones.names, zones.nodes, zones.faces, zones.connectivity
        ):
            put_text(file, name, 32)
            put(file, "<i4", [len(times)] if moves else [], len(nodes), len(faces), cells)
        for time in times if moves else times[:1]:
            points, areas = zones.geometry(time)
            since = time - times[0]
            for nodes, faces in zip(zones.nodes, zones.faces):
                place = points[nodes] - flow * since
                put(file, "<f4", [since] if moves else [], place.T, areas[faces].T)


def loading_at(model: Model, times: Array) -> Array:
    """[time, quantity, face]"""
    medium = model.medium
    p = model.reconstruct("p", times) - medium.p0
    if model.surface.solid:
        return p[:, None]
    stored = "rho" in model.fields
    rho = model.reconstruct("rho", times) if stored else medium.rho0 + p / medium.c0**2
    momentum = rho[..., None] * (model.reconstruct("U", times) - medium.U0)
    return np.stack([rho, *np.moveaxis(momentum, 2, 0), p], 1)


def write_loading(path: Path, model: Model, zones: Zones, times: Array) -> None:
    count = len(zones.names)
    with open(path, "wb") as file:
        put(file, "<i4", MAGIC, VERSION)
        put_text(file, COMMENT, 1024)
        put(file, "<i4", LOADING, count, UNSTRUCTURED, APERIODIC, FACE_CENTRED)
        put(file, "<i4", PRESSURE if model.surface.solid else FLOW, GROUND_FIXED, SINGLE, 0, 0)
        put(file, "<i4", count, 1 + np.arange(count))
        for name, faces in zip(zones.names, zones.faces):
            put_text(file, name, 32)
            put(file, "<i4", len(times), len(faces))
        rows = max(VALUES_AT_ONCE // len(model.surface.centres), 1)
        for block in np.split(times, range(rows, len(times), rows)):
            for time, values in zip(block, loading_at(model, block)):
                for faces in zones.faces:
                    put(file, "<f4", time - times[0], values[:, faces])


def check(model: Model) -> None:
    faces, symmetry = model.surface, model.surface.symmetry
    if faces.volume or any(symmetry.extrusion) or symmetry.wedge:
        raise InputError("PSU-WOPWOP takes a surface in 3-D, and no volume, 2-D mesh or wedge")
    if missing := [name for name in ("p", "U")[: 2 - faces.solid] if name not in model.fields]:
        raise InputError(f"this needs the surface field {missing[0]}, which the model lacks")
    if symmetry.mirrors or symmetry.copies > 1:
        command.note("the files hold the recorded part alone, without its images")


def main() -> None:
    parser = command.new_parser(__doc__, "MODEL", "DIR")
    parser.add_argument(
        "--step",
        metavar="SECONDS",
        type=command.positive,
        help=f"between the files' times (default: {SAMPLES_PER_PERIOD} in a period of fMax)",
    )
    options = command.parse(parser)
    model = Model(options.input, options.start, options.end)
    check(model)
    step = options.step or 1 / (SAMPLES_PER_PERIOD * model.fmax)
    if step > model.step * (1 + 1e-9):
        raise InputError(f"a step above the model's, {model.step:.6g} s, would alias")
    times = model.time[0] + step * np.arange(int(np.ptp(model.time) / step + 1e-6) + 1)
    zones, medium = Zones(model), model.medium
    with command.output(options.output, "wopwop", options.input) as folder:
        write_patch(folder / "patch.dat", model, zones, times)
        write_loading(folder / "loading.dat", model, zones, times)
    print(f"{len(times)} times, {step:.6g} s apart. The files' time 0 is {times[0]:.9g} s")
    print(f"The medium has c = {medium.c0:.6g} m/s and rho = {medium.rho0:.6g} kg/m^3")
    if any(medium.U0):
        print(f"Observers in the solver's frame move at ({listed(0 - np.array(medium.U0))}) m/s")
    command.note(
        f"the fields are kept to {model.field_tolerance:.2g}, so faint sound from them can be over "
        "10 dB off that of sonopod fwh"
    )

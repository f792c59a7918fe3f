"""Build a model from what OpenFOAM's `surfaces` function object wrote.

FOLDER is postProcessing/NAME, with vtp, vtk, EnSight, foam, raw or boundaryData files of p, U and,
if there is one, rho, as face or point data. One snapshot is in memory at a time. MODEL is a new or
empty folder.

Example:
  sonopod import postProcessing/surfaces --c0 343 --rho0 1.2 --p0 101325 -o model
"""
import argparse
import contextlib
import os
import sys
from ctypes import byref, c_char_p, c_double, c_int64, c_void_p
from dataclasses import replace
from pathlib import Path
from typing import Iterator

import numpy as np

from . import FileError, InputError, Medium, Recorder, Surface, _c, command
from ._c import FIELDS, Array
from .baffles import as_wound
from .following import Follower
from .matching import reordering
from .snapshot import Snapshot
from .snapshots import Series, find_surfaces


def rounding_step(values: Array, fewest_digits: int = 6) -> float:
    """Between neighbouring stored values near the largest: that of their decimal digits if they
    have few, else that of their binary type."""
    largest = abs(values).max()
    for digits in range(fewest_digits, 13):
        step = 10.0 ** (np.floor(np.log10(largest)) + 1 - digits) if largest else 0
        if step < np.spacing(largest):
            break
        if all(values.dtype.type(f"{value:.{digits}g}") == value for value in values):
            return step
    return float(np.spacing(largest))


def true_times(times: Array, rounding: float) -> tuple[Array, bool]:
    """Times that are a rounded uniform grid become that grid. Also returns whether they are."""
    steps, index = np.diff(times), np.arange(len(times))
    beside = np.maximum(np.r_[steps[1:], 0], np.r_[0, steps[:-1]])
    gaps = np.flatnonzero(steps > 1.8 * beside + rounding)
    if len(steps) > 1 and len(gaps):
        raise FileError(
            f"snapshots are missing between {times[gaps[0]]:.9g} and {times[gaps[0] + 1]:.9g} s; "
            "choose one side with --start or --end"
        )
    slope, start = np.polyfit(index, times - times[0], 1)
    grid = times[0] + start + slope * index
    if abs(times - grid).max() <= rounding + 1e-7 * slope:
        return grid, True
    if rounding > 1e-3 * steps.min():
        command.note(
            f"the time step varies, and the times are rounded to {rounding:g} s, which is "
            f"{rounding / steps.min():.1%} of a step; that adds noise at high frequencies"
        )
    return times, False


def choose(found: dict[str, Series], options: argparse.Namespace) -> dict[str, Series]:
    if not found:
        raise FileError(
            f"{options.input} holds no vtp, vtk, EnSight, foam, raw or boundaryData surfaces"
        )
    names = options.surfaces.split(",") if options.surfaces else list(found)
    if not set(names) <= set(found) or (len(found) > 1 and not options.surfaces):
        raise InputError(f"name the surfaces to take with --surfaces; there are {', '.join(found)}")
    return {name: found[name] for name in names}


class Moved(Exception):
    """The surface does not stand still."""


class Sampler:
    """The chosen surfaces as the zones of one, at the times within the range."""

    def __init__(self, series: dict[str, Series], options: argparse.Namespace) -> None:
        self.series, self.options = series, options
        listed = np.unique(np.concatenate([one.times for one in series.values()]))
        slack = 1e-3 * np.diff(listed).min() if len(listed) > 1 else 0
        self.times = listed[(listed >= options.start - slack) & (listed <= options.end + slack)]
        if len(self.times) < 2:
            raise InputError(
                f"a model needs at least two snapshots, and there are {len(self.times)}"
            )
        for name, one in series.items():
            if len(missing := np.setdiff1d(self.times, one.times)):
                raise FileError(f"the surface '{name}' is missing at {missing[0]:.9g} s")
        self.first = self.read(self.times[0])
        self.fields = [name for name in FIELDS if all(name in part.fields for part in self.first)]
        for name in ["p"] if options.solid else ["p", "U"]:
            if name not in self.fields:
                raise FileError(f"the files lack {name}" + "; a wall needs --solid" * (name == "U"))
        # Of each surface: its latest snapshot with new faces, and where the first's are in that.
        self.orders = {
            name: (part, np.arange(len(part.face_offsets) - 1))
            for name, part in zip(series, self.first)
        }
        self.followers: list[Follower] = []
        self.twins = np.zeros((0, 2), int)
        self.surface, self.kept = self.join()

    def read(self, time: float) -> list[Snapshot]:
        return [one.read(int(np.searchsorted(one.times, time))) for one in self.series.values()]

    def join(self) -> tuple[Surface, Array]:
        """The mended surface, and which of the files' faces it has."""
        parts = self.first
        zone = np.repeat(np.arange(len(parts)), [len(part.face_offsets) - 1 for part in parts])
        if any(part.areas is not None for part in parts):
            bare = replace(without_polygons(parts), zone=zone, zone_names=list(self.series))
            return replace(bare, solid=self.options.solid), np.arange(len(zone))
        starts = np.cumsum([0] + [len(part.points) for part in parts])
        whole = Surface.from_polygons(
            np.concatenate([part.points for part in parts]),
            np.cumsum(np.concatenate([[0]] + [np.diff(part.face_offsets) for part in parts])),
            np.concatenate([part.face_vertices + start for part, start in zip(parts, starts)]),
        )
        whole = replace(whole, zone=zone, zone_names=list(self.series))
        surface, found = whole.mended()
        given = self.options.geometry
        from_file = any(part.from_file for part in parts) or bool(given and given.is_file())
        # Mending takes the fluid to be on the convex side, which the patches' winding may gainsay.
        in_doubt = found["open_edges"] and not from_file and found["turned"] < len(surface.centres)
        if self.options.solid and (found["duplicates"] or found["branching_edges"] or in_doubt):
            if walls := as_wound(whole, from_file):
                if in_doubt and not found["duplicates"]:
                    command.note(
                        "the walls are open, so their normals are taken to leave the fluid, as a "
                        "patch's do. If a surface file was sampled, name it with --geometry"
                    )
                self.twins = walls.twins
                if dropped := len(whole.centres) - len(walls.kept):
                    command.note(f"{dropped} empty or duplicate faces were dropped")
                return walls.surface, walls.kept
        for count, message in [
            (found["turned"], "faces pointed inward, and were turned"),
            (found["zero_area"] + found["duplicates"], "empty or duplicate faces were dropped"),
            (found["open_edges"], "edges are open: sound that passes the opening is missed"),
            (found["unoriented"], "faces form a flat sheet, whose normals must point outward"),
        ]:
            if count:
                command.note(f"{count} {message}")
        return replace(surface, solid=self.options.solid), surviving(whole, surface)

    def follow(self, times: Array) -> None:
        """Gives the surface its motion, with `times` in place of the listed ones."""
        self.followers = [Follower(*each) for each in zip(self.series, self.first)]

        def stored(index: int) -> tuple[Array, Array]:
            parts = self.read(self.times[index])
            orders = self.orders_at(self.times[index], parts)
            faces = [(part.surface(), order) for part, order in zip(parts, orders)]
            centres = np.concatenate([one.centres[order] for one, order in faces])
            areas = np.concatenate([one.areas[order] for one, order in faces])
            return centres[self.kept], areas[self.kept]

        outward = np.sign((stored(0)[1] * self.surface.areas).sum(axis=1, keepdims=True))

        def geometry(index: int) -> tuple[Array, Array]:
            centres, areas = stored(index)
            return centres, outward * areas

        self.surface = self.surface.moving(times, geometry)

    def orders_at(self, time: float, parts: list[Snapshot]) -> list[Array]:
        """Where each surface's first faces are among its present ones."""
        if self.followers:
            return [follower.order(time, part) for follower, part in zip(self.followers, parts)]
        for name, part, first in zip(self.series, parts, self.first):
            before = self.orders[name][0]
            if part.same_polygons(before) and np.array_equal(part.points, before.points):
                continue
            if part.same_polygons(before) and part.areas is None:
                raise Moved
            order = reordering(part.marks(), first.marks())
            if order is None:
                raise Moved
            self.orders[name] = part, order
        return [order for _, order in self.orders.values()]

    def sample(self, time: float) -> tuple[dict[str, Array], Array]:
        """The fields on the faces, and some of the pressures as they were stored."""
        parts = self.read(time)
        orders = self.orders_at(time, parts)
        for name, part in zip(self.series, parts):
            if lacking := set(self.fields) - set(part.fields):
                raise FileError(f"'{name}' lacks {lacking.pop()} at {time:.9g} s")
        fields = {
            name: np.concatenate([part.on_faces(name)[order] for part, order in zip(parts, orders)])
            for name in self.fields
        }
        dropped, kept = fields["p"][self.twins.T]
        if not np.array_equal(dropped, kept, equal_nan=True):
            raise FileError(
                f"faces with the same points and normal differ in p at {time:.9g} s; the two sides "
                "of a baffle must have opposite normals"
            )
        fields = {name: values[self.kept] for name, values in fields.items()}
        stored = parts[0].fields["p"]
        return fields, stored[:: len(stored) // 16 + 1].copy()


def without_polygons(parts: list[Snapshot]) -> Surface:
    """Faces that cannot be turned one by one, so they must enclose a volume as they are."""
    faces = [part.surface() for part in parts]
    centres = np.concatenate([one.centres for one in faces])
    areas = np.concatenate([one.areas for one in faces])
    outward = ((centres - centres.mean(axis=0)) * areas).sum(axis=1)
    total = np.linalg.norm(areas, axis=1).sum()
    if np.linalg.norm(areas.sum(axis=0)) > 1e-3 * total or abs(outward.sum()) < 1e-6 * total**1.5:
        raise FileError(
            "the area vectors enclose no volume: the surface is open, or its normals point both "
            "ways. Name the file that was sampled with --geometry"
        )
    return Surface(centres, np.sign(outward.sum()) * areas)


def surviving(whole: Surface, mended: Surface) -> Array:
    """Mending keeps the order of the faces that it does not drop."""
    if len(mended.centres) == len(whole.centres):
        return np.arange(len(whole.centres))
    kept: list[int] = []
    for face, centre in enumerate(whole.centres):
        if len(kept) < len(mended.centres):
            width = np.linalg.norm(mended.areas[len(kept)]) ** 0.5
            if np.linalg.norm(centre - mended.centres[len(kept)]) < 1e-2 * width:
                kept.append(face)
    return np.array(kept)


def check_pressure(p: Array, options: argparse.Namespace) -> None:
    """The files do not give the unit, so only a pressure near p0 is taken as it stands."""
    if abs(p.mean() - options.p0) > 0.3 * (options.p0 or 1e5):
        raise InputError(
            f"the pressure averages {p.mean():.6g} Pa, far from --p0 {options.p0:g}. Say "
            "--pressure kinematic for an incompressible solver's p, or gauge for p - p0 in Pa"
        )


def note_precision(step: float, fluctuation: float) -> None:
    noise = step / 12**0.5
    if noise > 1e-3 * fluctuation:
        verdict = "has ruined the pressure" if noise > 0.1 * fluctuation else "hides quieter bands"
        command.note(
            f"the files' precision {verdict}: p is rounded to {step:.2g} Pa, a white noise of "
            f"{noise:.2g} Pa rms on a fluctuation of {fluctuation:.2g} Pa rms. Binary files keep "
            "about seven digits; the sonopod function object keeps all"
        )


@contextlib.contextmanager
def draft(folder: str) -> Iterator[str]:
    """Where to record a model that appears in `folder` only if all goes well."""
    handle = _c.create(c_void_p, "draft_create", os.fsencode(folder))
    try:
        yield os.fsdecode(_c.call("draft_folder", handle, returns=c_char_p))
        _c.run("draft_publish", handle)
    finally:
        _c.call("draft_destroy", handle)


def check_sample(medium: Medium, time: float, fields: dict[str, Array]) -> None:
    p, rho = (_c.pointer(fields.get(name)) for name in ("p", "rho"))
    try:
        _c.run("sample_check", byref(medium.to_c()), c_int64(len(fields["p"])), p, rho)
    except _c.Error as error:
        raise InputError(f"at {time:.9g} s, {error}") from None


def record(
    sampler: Sampler, times: Array, uniform: bool, options: argparse.Namespace, folder: str
) -> None:
    step = times[1] - times[0] if uniform else np.diff(times).max()
    medium = Medium(options.c0, options.rho0, options.p0, options.U0)
    recorder = Recorder(
        folder,
        sampler.surface,
        medium,
        step if uniform else step * (1 - 1e-5),  # any shorter step asks for resampling
        fmax=options.fmax
        or (None if uniform else _c.call("resolved_frequency", c_double(step), returns=c_double)),
        tolerance=options.tolerance,
        nearest=options.nearest,
        field_tolerance=options.field_tolerance,
        fields=[name for name in options.fields if name in sampler.fields or name == "rho"],
    )
    scale = options.rho0 if options.pressure == "kinematic" else 1
    mean, squares, examples = 0.0, 0.0, []
    for count, (listed, time) in enumerate(zip(sampler.times, times), 1):
        fields, example = sampler.sample(listed)
        p = fields["p"] = scale * fields["p"] + options.p0 * (options.pressure != "absolute")
        if count == 1 and options.pressure == "absolute":
            check_pressure(p, options)
        recorder.push(time, **fields)
        check_sample(medium, listed, fields)
        squares, mean = squares + (p - mean) ** 2 * (1 - 1 / count), mean + (p - mean) / count
        if count % (len(times) // 64 + 1) == 0:
            examples.append(example)
            if sys.stderr.isatty():
                print(f"importing {count / len(times):.0%}", end="\r", file=sys.stderr)
    recorder.save()
    recorder.write_tables()
    rounding = scale * rounding_step(np.concatenate(examples), fewest_digits=3)
    note_precision(rounding, np.sqrt(np.mean(squares) / len(times)))


def field_list(text: str) -> list[str]:
    if text != "none" and not set(text.split(",")) <= set(FIELDS):
        raise argparse.ArgumentTypeError(f"takes none, or some of p,U,rho, not '{text}'")
    return [] if text == "none" else text.split(",")


def parse_options() -> argparse.Namespace:
    parser = command.new_parser(__doc__, "FOLDER", "MODEL")
    add, positive = parser.add_argument, command.positive
    add("--c0", metavar="M/S", type=positive, required=True, help="ambient speed of sound")
    add("--rho0", metavar="KG/M3", type=positive, required=True, help="ambient density")
    add("--p0", metavar="PA", type=command.number, required=True, help="ambient pressure")
    add("--U0", metavar="X,Y,Z", type=command.vector, default=(0, 0, 0), help="uniform mean flow")
    kinds = ["absolute", "gauge", "kinematic"]
    add(
        "--pressure", choices=kinds, default="absolute", help="what p is: p, p - p0, or that / rho0"
    )
    add("--surfaces", metavar="A,B", help="which to take if there are several; each is a zone")
    add(
        "--geometry",
        metavar="FILE",
        type=Path,
        help="the sampled surface, or its case, for raw and boundaryData (default: from the case)",
    )
    add("--solid", action="store_true", help="the surface is a wall, which needs no U")
    add("--fmax", metavar="HZ", type=positive, help="highest frequency kept (default: 0.4 / step)")
    add("--tolerance", metavar="DB", type=positive, help="far-field error (default: 0.1)")
    add(
        "--nearest",
        metavar="M",
        type=positive,
        help="distance from the surface of the nearest observer (default: 0.3 of its radius)",
    )
    add("--field-tolerance", metavar="E", type=positive, help="the fields' error (default: 0.01)")
    add("--fields", metavar="LIST", type=field_list, default=FIELDS, help="p,U,rho, or none")
    return command.parse(parser)


def main() -> None:
    options = parse_options()
    sampler = Sampler(
        choose(find_surfaces(Path(options.input), options.geometry), options), options
    )
    if options.pressure == "absolute" and options.p0 == 0 and "rho" not in sampler.fields:
        command.note(
            "p is taken to be in Pa; an incompressible solver's needs --pressure kinematic"
        )
    single = np.array_equal(sampler.times, sampler.times.astype("f4"))
    stored = sampler.times.astype("f4" if single else "f8")
    times, uniform = true_times(sampler.times, rounding_step(stored))
    try:
        with draft(options.output) as folder:
            record(sampler, times, uniform, options, folder)
    except Moved:
        sampler.follow(times)
        with draft(options.output) as folder:
            record(sampler, times, uniform, options, folder)
    print(f"{options.output}: {len(sampler.times)} snapshots of {len(sampler.kept)} faces")

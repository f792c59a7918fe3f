"""Levels over a hemisphere that travels with the surface, as hemisphere.csv and hemisphere.vtp.

Both hold the overall levels and each third octave, and with --rpm or --blades the harmonics.
Options of `sonopod fwh` that place no observers are passed on.

Example:
  sonopod hemisphere postProcessing/noise --radius 10 --rpm 6000 --blades 2 -o hemisphere"""
from __future__ import annotations

import csv
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from . import command
from ._c import Array
from .calling import PLACEMENTS, joined, listed, passed_on, run
from .sound import polar_axes
from .source import Model
from .tables import NET_FLUX_THICKNESS, PARTS, level_unit, places_of, read_levels, read_rows
from .tables import read_summary

TOTALS = "OASPL", "A-weighted", "thickness", "loading", "tonal", "broadband"
MOST_HARMONICS = 20


def polygons(rings: int) -> list[list[int]]:
    """Point 0 is the pole. Each ring has 4 `rings` points; triangles join the first to the pole."""
    around = 4 * rings

    def point(ring: int, i: int) -> int:
        return 1 + ring * around + i % around

    return [[0, point(0, i), point(0, i + 1)] for i in range(around)] + [
        [point(ring, i), point(ring + 1, i), point(ring + 1, i + 1), point(ring, i + 1)]
        for ring in range(rings - 1)
        for i in range(around)
    ]


def write_vtp(path: Path, places: Array, cells: list[list[int]], values: dict[str, Array]) -> None:
    add = ElementTree.SubElement

    def array(parent: ElementTree.Element, name: str, numbers: Array, width: int = 1) -> None:
        kind = "Int64" if numbers.dtype.kind == "i" else "Float64"
        shape = dict(Name=name, type=kind, NumberOfComponents=str(width), format="ascii")
        add(parent, "DataArray", shape).text = " ".join(map(str, numbers.ravel()))

    root = ElementTree.Element("VTKFile", type="PolyData", version="1.0")
    sizes = dict(NumberOfPoints=str(len(places)), NumberOfPolys=str(len(cells)))
    piece = add(add(root, "PolyData"), "Piece", sizes)
    data = add(piece, "PointData", Scalars=next(name for name in values if "OASPL" in name))
    for name, numbers in values.items():
        array(data, name, numbers)
    array(add(piece, "Points"), "points", places, 3)
    faces = add(piece, "Polys")
    array(faces, "connectivity", np.concatenate(cells))
    array(faces, "offsets", np.cumsum([len(cell) for cell in cells]))
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


def levels_by_name(folder: Path) -> dict[str, Array]:
    levels = read_levels(folder)[1]
    unknown = PARTS if read_summary(folder)[NET_FLUX_THICKNESS] else ()
    found = {name: levels[name] for name in TOTALS if name in levels and name not in unknown}
    for hz, *row in read_rows(folder / "third_octaves.csv")[1:]:
        found[f"band {hz} Hz" if float(hz) else "below the bands"] = np.array(row, float)
    if (folder / "harmonics.csv").exists():
        rows = read_rows(folder / "harmonics.csv")[1:]
        for hz, _, _, *row in ([row for row in rows if row[2]] or rows)[:MOST_HARMONICS]:
            found[f"harmonic {float(hz):.6g} Hz"] = np.array(row, float)
    unit = level_unit(folder)
    return {f"{name} ({unit})": values for name, values in found.items()}


def main() -> None:
    parser = command.new_parser(__doc__, "MODEL...", "DIR")
    parser.allow_abbrev = False
    add = parser.add_argument
    add("--radius", metavar="R", type=command.positive, required=True, help="in m")
    add(
        "--pole",
        metavar="X,Y,Z",
        type=command.vector,
        default=(0, 0, -1),
        help="the direction of its middle (default: 0,0,-1, below)",
    )
    add(
        "--spacing",
        metavar="DEG",
        type=command.positive,
        default=10,
        help="between observers, at most (default: 10)",
    )
    options, passed = parser.parse_known_args(joined(sys.argv[1:]))
    refused = *PLACEMENTS, "--polar-axis", "--map", "--each-zone", "--each-model"
    if given := [name for word in passed if (name := word.split("=")[0]) in refused]:
        parser.error(f"{given[0]} has no place on a hemisphere; use sonopod fwh")
    if not any(options.pole) or options.spacing < 1:
        parser.error("--pole needs a direction, and --spacing at least 1 degree")
    rings = int(np.ceil(90 / options.spacing - 1e-9))
    polar, azimuth = np.mgrid[1 : rings + 1, : 4 * rings].reshape(2, -1) * 90 / rings
    polar, azimuth = np.append(0, polar), np.append(0, azimuth)
    side, across, pole = polar_axes(options.pole, (0, 0, 0))
    words = [options.input, *passed, *passed_on(options, "start", "end", "threads")]
    if not any(word.startswith("--observer-velocity") for word in passed):
        words.append("--observer-velocity=" + listed(Model(options.input).surface.motion.velocity))
    words.append(f"--arc={options.radius},0,0,1")
    words.append("--arc-axes=" + listed([*pole, *side]))
    for turn in np.radians(azimuth[1 : 1 + 4 * rings]):
        words.append(f"--arc={options.radius},{90 / rings},90,{rings}")
        words.append("--arc-axes=" + listed([*pole, *np.cos(turn) * side + np.sin(turn) * across]))
    # From arcs away from the pole to rings around it.
    order = np.append(0, 1 + np.arange(4 * rings * rings).reshape(-1, rings).T)
    with tempfile.TemporaryDirectory() as name:
        run("fwh", *words, "-o", name)
        places = places_of(read_levels(Path(name))[1])[order]
        levels = {title: row[order] for title, row in levels_by_name(Path(name)).items()}
    values = {"angle from the pole (deg)": polar, "azimuth (deg)": azimuth, **levels}
    with command.output(options.output, "hemisphere", options.input) as folder:
        write_vtp(folder / "hemisphere.vtp", places, polygons(rings), values)
        with open(folder / "hemisphere.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerow(["x (m)", "y (m)", "z (m)", *values])
            np.savetxt(file, np.column_stack([places, *values.values()]), "%.9g", ",")
    title, overall = next(iter(levels.items()))
    print(f"{title} at {len(places)} observers: {overall.min():.1f} to {overall.max():.1f}")
    print(
        f"The azimuth is from ({listed(side.round(3) + 0)}) towards ({listed(across.round(3) + 0)})"
    )

"""The far field in all directions: its tones, its directivity, and where to listen."""
from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from ._c import Array
from .calling import listed
from .plotting import COLOURS, PAGE_WIDTH, new_figure
from .report_page import image, tag
from .surface import Surface
from .tables import PARTS, START_UP, places_of, read_levels, read_summary, unit_of
from .tones import Feature, Spectra

ANGLES, SPREAD, MOST_FEATURES = 73, 48, 4
FEWEST_OBSERVERS, WAVELENGTHS, APART = 3, 3, np.radians(30)
BACKING = dict(facecolor="white", alpha=0.75, linewidth=0, pad=0.5)


@dataclass(frozen=True, eq=False)
class Survey:
    """Whole circles of ANGLES directions each, and then any others. Levels are scaled to 1 m."""

    folder: Path
    distance: float
    planes: Sequence[Array]  # the directions at 0 and at 90 degrees
    centre: Array
    directions: Array
    levels: dict[str, Array]
    features: list[Feature]  # tones, loudest first, or else bands
    peak: float  # Hz: the loudest band's
    start_up: float  # s that were left out
    counted: float  # s after that


def circles(faces: Surface, chosen: Array | None) -> list[Array]:
    """Through the polar axis, which is the last of `chosen`, and around it; or a 2-D plane."""
    axes = np.eye(3) if chosen is None else chosen
    if not any(line := np.array(faces.symmetry.extrusion)):
        return [axes[[2, 0]], axes[[2, 1]], axes[[0, 1]]]
    if chosen is not None:
        return [axes[[2, 0]]]
    first = np.eye(3)[(np.abs(line).argmax() + 1) % 3]
    line = line / np.linalg.norm(line) * np.sign(line[np.abs(line).argmax()])
    first = first - (first @ line) * line
    return [np.array([first, np.cross(line, first)]) / np.linalg.norm(first)]


def take_survey(
    fwh: Callable[..., object], planes: Sequence[Array], distance: float, folder: Path
) -> Survey:
    """`fwh` runs that command with further options."""
    words = []
    for plane in planes:
        words += [f"--arc={distance},0,360,{ANGLES}", "--arc-axes=" + listed(plane.ravel())]
    fwh(*words, *([f"--sphere={distance},{SPREAD}"] if len(planes) > 1 else []), "-o", folder)
    table = read_levels(folder)[1]
    gain = float(np.median(table["OASPL at 1 m"] - table["OASPL"]))
    centre = places_of(table)[: ANGLES - 1].mean(0)
    spectra = Spectra(folder)
    bands = spectra.loudest_bands(MOST_FEATURES)
    features = spectra.tones(MOST_FEATURES) or bands
    return Survey(
        folder,
        distance,
        planes,
        centre,
        (places_of(table) - centre) / distance,
        {name: table[name] + gain for name in ("OASPL", "A-weighted", *PARTS) if name in table},
        [replace(one, levels=one.levels + gain) for one in features],
        bands[0].frequency if bands else np.inf,
        read_summary(folder)[START_UP],
        table["counted to (s)"][0] - table["counted from (s)"][0],
    )


def far_distance(survey: Survey, radius: float, least: float, c0: float) -> float:
    """A round distance in the far field of the loudest band and of each tone: WAVELENGTHS away, and
    where the paths from the body's parts are parallel to a sixteenth of a wavelength."""
    tones = [one.frequency for one in survey.features if one.is_tone]
    lengths = [c0 / hz for hz in (survey.peak, *tones) if np.isfinite(hz)]
    needed = max(
        10 * radius, least, *(max(WAVELENGTHS * one, 8 * radius**2 / one) for one in lengths)
    )
    decade = 10 ** np.floor(np.log10(needed))
    return float(next(decade * n for n in (1, 2, 5, 10) if decade * n >= needed))


def loudest_places(survey: Survey, distance: float, walls: Sequence[Array]) -> Array:
    """Towards the loudest direction overall and of each tone; then the loudest that are well apart
    from those, and not in one plane with them. A wall is a point and a normal into the fluid."""
    directions = survey.directions
    chosen: list[int] = []
    places = survey.centre + distance * directions
    allowed = np.ones(len(places), bool)
    for wall in walls:
        allowed &= (places - wall[:3]) @ wall[3:6] > 0

    # Of near equals, one on a circle: it has a round angle.
    bonus = 0.2 * (np.arange(len(places)) < ANGLES * len(survey.planes))

    def choose(levels: Array, among: Array) -> None:
        if (among := among & allowed).any():
            chosen.append(int(np.where(among, levels + bonus, -np.inf).argmax()))

    choose(survey.levels["OASPL"], allowed)
    for tone in survey.features:
        if tone.is_tone and chosen and tone.levels[chosen].max() < tone.levels[allowed].max() - 3:
            choose(tone.levels, allowed)
    for _ in range(FEWEST_OBSERVERS - len(chosen)):
        apart = (np.abs(directions @ directions[chosen].T) < np.cos(APART)).all(1)
        if len(chosen) == 2 and len(survey.planes) > 1:
            normal = np.cross(*directions[chosen])
            apart &= np.abs(directions @ normal) >= np.sin(APART) * np.linalg.norm(normal)
        choose(survey.levels["OASPL"], apart)
    return np.round(places[chosen], 5 - int(np.floor(np.log10(distance)))) + 0.0


def axis_name(direction: Array) -> str:
    along = np.abs(direction).argmax()
    if abs(direction[along]) > 0.9999:
        return "−+"[int(direction[along] > 0)] + "xyz"[along]
    return "({:.2g}, {:.2g}, {:.2g})".format(*np.round(direction, 2) + 0.0)


def origin_text(survey: Survey, chosen: Array | None, radius: float) -> str:
    side, across, pole = map(axis_name, np.eye(3) if chosen is None else chosen)
    centre = survey.centre.round(2 - int(np.floor(np.log10(radius or 1)))) + 0.0
    return "Distances and angles are from ({:g}, {:g}, {:g}) m: ".format(*centre) + (
        f"the polar angle from {pole}, and the azimuth from {side} towards {across}."
    )


def polar_plots(planes: Sequence[Array], curves: dict[str, Array], overall: bool) -> Figure:
    """With `overall`, the first curve is broad, and the others are dashes that leave it visible."""
    figure, axes = new_figure(1, len(planes), PAGE_WIDTH, 3.3, projection="polar")
    # Finding a layout would take longer than drawing.
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.05, 0.17, 0.95, 0.84, 0.42)
    top = 5 * np.ceil(max(levels.max() for levels in curves.values()) / 5 + 0.1)
    lowest = min(np.percentile(levels, 20) for levels in curves.values())
    depth = 20 if lowest > top - 17 else 40 if overall or lowest > top - 37 else 60
    dashes = ("-", (0, (4, 3)), (0, (1, 2)), (0, (6, 2, 1, 2)))
    angles = np.linspace(0, 2 * np.pi, ANGLES)
    for number, (panel, plane) in enumerate(zip(axes[0], planes)):
        for i, (name, levels) in enumerate(curves.items()):
            panel.plot(
                angles,
                levels[number * ANGLES :][:ANGLES].clip(top - depth),
                color=(("0.2", *COLOURS[4:1:-1]) if overall else COLOURS[1:])[i],
                linestyle=dashes[i],
                linewidth=2.8 if overall and i == 0 else 1.4,
                label=name,
            )
        if axis_name(plane[0]) != "+x":
            panel.set(theta_zero_location="N", theta_direction=-1)
        panel.set_rlim(top - depth, top)
        rings = top - np.arange(1, 4) * depth / 4
        titles = [f"{x:g}".replace("-", "−") for x in rings]
        panel.set_rticks(rings, [])
        # Where the curves are lowest, which keeps most of them clear.
        highest = np.max([line.get_ydata() for line in panel.lines], 0)
        spoke = angles[3::6][highest[3::6].round().argmin()]
        for ring, title in zip(rings, titles):
            panel.text(spoke, ring, title, ha="center", va="center", fontsize=7, bbox=BACKING)
        panel.set_thetagrids(range(0, 360, 30), fontsize=8)
        panel.grid(alpha=0.5)
        panel.set_title("0° is {}, 90° is {}".format(*map(axis_name, plane)), fontsize=9)
    columns = 4 if sum(map(len, curves)) < 95 else 2
    figure.legend(
        *panel.get_legend_handles_labels(), loc="lower center", ncol=columns, frameon=False
    )
    return figure


def directivity_section(survey: Survey, solid: bool, flies: bool) -> Iterator[str]:
    """Thickness and loading mean nothing apart unless the surface is a wall."""
    yield tag("h2", "Directivity")
    yield tag(
        "p",
        f"The rings are in {unit_of(survey.folder)}: the free field at {survey.distance:.3g} m, "
        "scaled to 1 m."
        + " The observers travel with the surface." * flies
        + f" These levels leave out a start-up of {survey.start_up:.4g} s." * (survey.start_up > 0),
    )
    curves = {name: one for name, one in survey.levels.items() if solid or name not in PARTS}
    yield image(polar_plots(survey.planes, curves, True), "Levels against direction")
    if survey.features:
        curves = {
            one.name + " (in doubt)" * one.in_doubt: one.levels
            for one in sorted(survey.features, key=lambda f: f.band)
        }
        kind = "tones" if survey.features[0].is_tone else "bands"
        yield image(polar_plots(survey.planes, curves, False), f"Loudest {kind} against direction")

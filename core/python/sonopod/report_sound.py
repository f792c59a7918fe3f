"""The report's sections on what the observers hear."""
import re
from pathlib import Path
from typing import Iterator, Mapping, Sequence

import numpy as np

from . import report_plots
from ._c import Array
from .findings import Untrusted
from .report_findings import shaded
from .report_measured import are_tones, differences_section
from .report_page import image, sentence, table, tag
from .tables import PARTS, UNIT, bare, plain, read_columns, read_levels, read_rows, read_summary
from .tables import unit_of
from .tones import THIRD_OCTAVE, Feature

MOST_PLOTTED, MOST_LISTED, MOST_HARMONICS = 6, 200, 10


def interval(text: str) -> str:
    """Of a cell in a table of errors."""
    error = np.maximum(float(text or "nan"), 0.01)
    return "" if np.isnan(error) else "∞" if np.isinf(error) else f"{error:.{1 + (error < 1)}f}"


def metres(text: str, distance: str) -> str:
    """To the fourth digit of the observer's distance."""
    decimals = 3 - int(np.floor(np.log10(float(distance) or 1)))
    return f"{round(float(text), decimals) + 0.0:g}"


def headline(folder: Path, loudest: Sequence[Feature]) -> str:
    """The result in a line, for the top of the page."""
    names, levels = read_levels(folder)
    at = int(levels["OASPL"].argmax())
    error = interval(read_rows(folder / "levels_error.csv")[1 + at][1])
    text = f"The highest overall level is {levels['OASPL'][at]:.1f}"
    text += f" ± {error}" * (error not in ("", "∞"))
    text += f" {unit_of(folder)}, at {names[at]}, {levels['distance (m)'][at]:.4g} m away."
    for one in loudest[:1]:
        text += f" The loudest {'tone is at' if one.is_tone else 'band is the'} {one.name}"
        text += ", which the findings put in doubt." if one.in_doubt else "."
    return tag("p", text)


def harmonics_table(folder: Path) -> Iterator[str]:
    """The first of the blades' harmonics, or else of the shaft's."""
    header, *rows = (row[: 3 + MOST_PLOTTED] for row in read_rows(folder / "harmonics.csv"))
    errors = read_rows(folder / "harmonics_error.csv")[1:]
    of_blades = [(row, error) for row, error in zip(rows, errors) if row[2]]
    orders = slice(1, 3 if of_blades else 2)

    def cell(level: str, error: str) -> str:
        text = f"{float(level):.1f}"
        return f"({text})" if interval(error) in ("", "∞") else f"{text} ± {interval(error)}"

    yield tag("p", "Harmonics with their 95% intervals. Those in brackets may be noise alone.")
    yield table(
        [bare(title) for title in (header[0], *header[orders], *header[3:])],
        [
            [f"{float(row[0]):.5g}", *row[orders], *map(cell, row[3:], error[3:])]
            for row, error in (of_blades or list(zip(rows, errors)))[:MOST_HARMONICS]
        ],
    )


def levels_section(folder: Path, printed: str, solid: bool, origin: str) -> Iterator[str]:
    """Thickness and loading mean nothing apart unless the surface is a wall."""
    header, *rows = read_rows(folder / "levels.csv")
    liquid = (folder / "source_levels.csv").exists()
    kept = [
        i
        for i, title in enumerate(header)
        if i < 7 or (UNIT.search(title) and (liquid or "1 m" not in title))
        if solid or bare(title) not in PARTS
    ]
    cells = [
        [
            plain(row[0]),
            *(
                metres(row[i], row[4]) if i < 5 else f"{round(float(row[i]), 1) + 0.0:.1f}"
                for i in kept[1:]
            ),
        ]
        for row in rows[:MOST_LISTED]
    ]
    titles, after = [bare(header[i]) for i in kept], 1
    after += titles.index("OASPL")
    titles.insert(after, "± (95%)")
    for row, errors in zip(cells, read_rows(folder / "levels_error.csv")[1:]):
        row.insert(after, interval(errors[1]))
    yield tag("h2", "Levels")
    yield tag(
        "p",
        f"In {unit_of(folder)}. {origin}"
        + (
            f" The first {MOST_LISTED} of {len(rows)} observers." if len(rows) > MOST_LISTED else ""
        ),
    )
    # Places and levels side by side can be wider than a page.
    yield table(titles[:7], (row[:7] for row in cells))
    yield table(titles[:1] + titles[7:], (row[:1] + row[7:] for row in cells))
    if (folder / "power.csv").exists():
        _, overall, weighted, *_ = read_rows(folder / "power.csv")
        yield tag(
            "p",
            f"Sound power: {float(overall[2]):.1f} dB re 1 pW"
            + ("." if liquid else f", A-weighted {float(weighted[2]):.1f}."),
        )
    in_tables = re.compile(r"dB re \S+ u?Pa(, \S+ at 1 m)?$|^Shares at|^Thickness is")
    yield from (sentence(line) for line in printed.splitlines() if not in_tables.search(line))
    if (folder / "harmonics.csv").exists():
        yield from harmonics_table(folder)


def shares_section(folder: Path) -> Iterator[str]:
    rows = read_rows(folder / "shares.csv")[1 : 1 + MOST_LISTED]
    yield tag("h2", "Shares")
    yield tag("p", "Of the mean square pressure. A model that cancels sound has a negative share.")
    yield table(
        ["Observer", "Model", f"Alone ({unit_of(folder)})", "Share"],
        [
            (plain(at), model, f"{float(level):.1f}", f"{float(share):.1%}")
            for at, model, level, share, _ in rows
        ],
    )


def counted_times(folder: Path) -> Array:
    """[observer, 2]: the first and last time that the levels count."""
    return np.array([row[-2:] for row in read_rows(folder / "levels.csv")[1:]], float)


def sound_sections(
    folder: Path,
    measured: Mapping[str, report_plots.Curves],
    solid: bool,
    untrusted: Sequence[Untrusted] = (),
) -> Iterator[str]:
    def curves(name: str) -> report_plots.Curves:
        return read_columns(folder / f"{name}.csv", MOST_PLOTTED)

    yield tag("h2", "Waveforms")
    parts = {name: curves(name) for name in ("pressure", *(PARTS if solid else ()))}
    hz, densities = curves("psd")
    summary, unit = read_summary(folder), unit_of(folder)
    yield tag(
        "p",
        "Spectra and levels leave out any times that are shaded. On the right are a few periods of "
        "each observer's loudest frequency, from the middle of the signal.",
    )
    peaks = [hz[1 + psd[1:].argmax()] if len(hz) > 1 else np.nan for psd in densities.values()]
    yield image(
        report_plots.waveforms(parts, counted_times(folder), peaks), "Pressure against time"
    )
    if "spl" in measured and are_tones(measured["spl"][0], summary["resolution (Hz)"]):
        measured = {"tones": measured["spl"]}
    yield tag("h2", "Spectra")
    yield tag(
        "p",
        f"Welch's method, at a resolution of {summary['resolution (Hz)']:.4g} Hz. The narrowband "
        "level of broadband noise depends on that resolution; the level of a tone does not."
        + " The findings put the grey frequencies in doubt." * bool(untrusted),
    )
    marks = measured.get("spl") or measured.get("tones")
    figure = report_plots.spectrum(curves("spl"), f"SPL ({unit})", marks, "tones" not in measured)
    yield image(shaded(figure, untrusted), "Narrowband levels")
    if "psd" in measured:
        kept = hz <= summary["highest frequency (Hz)"]
        reference = unit.removeprefix("dB re ")
        square = (float(reference.split()[0]) * (1e-6 if "µ" in reference else 1)) ** 2
        levels = {
            name: 10 * np.log10((psd[kept] / square).clip(1e-30)) for name, psd in densities.items()
        }
        title = f"PSD (dB re ({reference})²/Hz)"
        figure = report_plots.spectrum((hz[kept], levels), title, measured["psd"])
        yield image(shaded(figure, untrusted), "Spectral densities")
    if len((bands := curves("third_octaves"))[0]) > 1:
        edge = float(f"{bands[0][1] / THIRD_OCTAVE**0.5:.3g}")
        yield tag(
            "p",
            "Third octaves, each shaded with its 95% interval. The record is too short for bands "
            f"below {edge:g} Hz, so the dashed lines give all of that sound together.",
        )
        errors, own = curves("third_octaves_error"), measured.get("third-octaves")
        figure = report_plots.third_octaves(bands, errors, unit, own)
        yield image(shaded(figure, untrusted), "Third-octave levels")
    else:
        yield tag("p", "The record is too short for third octaves.")
    for kind in measured.keys() & {"tones", "third-octaves"}:
        yield from differences_section(folder, kind, measured[kind])
    yield tag("h2", "Level against time")
    yield tag("p", "Thin lines are the level at each time, and thick ones that of all up to it.")
    history = report_plots.level_history(curves("level_history"), curves("level_so_far"), unit)
    yield image(history, "Level against time")

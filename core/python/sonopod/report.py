"""One self-contained HTML page: the surface, waveforms, spectra, directivity, POD, DMD and proof.

Observers, spectra and all else are chosen by the options of `sonopod fwh`, which this command
passes on. Several models give their sum. Without observers, it takes some in the far field,
towards the loudest directions.

Example:
  sonopod report postProcessing/noise --observers mics.csv --rpm 6000 --blades 2 \\
      --measured test.csv -o report.html"""
from __future__ import annotations

import argparse
import json
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Iterator, cast

import numpy as np

from . import __version__, command, report_surface, set_threads
from ._c import Array, InputError
from .calling import PLACEMENTS, PLACING, is_input, joined, listed, passed_on, radiate, run
from .report_findings import doubted, examine, findings_list, findings_tables
from .report_modes import map_section, modal_section
from .report_page import image, page, span, table, tag
from .report_sound import MOST_PLOTTED, headline, levels_section, shares_section, sound_sections
from .report_survey import Survey, circles, directivity_section, far_distance
from .report_survey import loudest_places, origin_text, take_survey
from .sound import polar_axes
from .source import Model
from .sums import Part, Sum
from .tables import START_UP, places_of, read_levels, read_measured, read_summary
from .tones import PROMISED_RANGE

BODY = "--span", "--coherence-length", "--mirror", "--copies", "--axis", "--incoherent"
LEVELS = "--reference", "--start-up"
ORIGIN = "--centre", "--polar-axis"
FEWEST_REVOLUTIONS, LONGEST_PERIOD = 4, 0.5


def surface_section(model: Model, info: dict, suffix: str) -> Iterator[str]:
    faces, medium = model.surface, model.medium
    moves = faces.motion.moves
    kind = f"{'solid' if faces.solid else 'porous'}, {'moving' if moves else 'fixed'}"
    yield tag("h2", "Surface and record" + suffix)
    yield table(
        ["Quantity", "Value"],
        [
            ("Surface", f"{info['faces']} faces, {kind}, radius {faces.extent()[1]:.3g} m"),
            ("Time", f"{span(model.time)}, {len(model.time)} samples"),
            ("Highest frequency", f"{model.fmax:.5g} Hz"),
            ("Medium", f"{medium.c0:.5g} m/s, {medium.rho0:.4g} kg/m³, {medium.p0:.6g} Pa"),
            ("Mean flow", "({:g}, {:g}, {:g}) m/s".format(*medium.U0)),
            (
                "Model",
                f"{info['bytes'] / 1e6:.3g} MB, {info['ratio']:.0f} times smaller than its samples",
            ),
        ],
    )
    yield image(report_surface.zones(faces), "The surface and its zones")


def placed_parts(words: list[str], options: argparse.Namespace) -> list[Part]:
    """Each model, by its path, with the options that follow it."""
    parts: list[Part] = []
    for word in words:
        if not word.startswith("-"):
            parts.append(Part(Model(word, options.start, options.end), name=word))
            continue
        name, text = word[2:].split("=", 1)
        try:
            first, *others = numbers = list(map(command.number, text.split(",")))
        except ValueError:
            raise InputError(f"--{name} needs numbers with commas between, not '{text}'") from None
        given: dict[str, Any] = {name: first if name in ("turn", "delay") else numbers}
        if name == "turn" and others:
            given["axis"] = others
        parts[-1] = replace(parts[-1], **given)
    return parts


def body_radius(whole: Sum, words: list[str]) -> float:
    """At least that of all parts, with their images and the span. fwh judges the options."""
    middle, radius = whole.extent()
    for name, _, text in (word.partition("=") for word in words):
        with suppress(ValueError):
            numbers = np.array(text.split(","), float)
            if name == "--span":
                radius += numbers[0] / 2
            elif name == "--centre":
                radius += float(np.linalg.norm(middle - numbers))
            elif name == "--axis" and numbers[3:].any():
                across = np.cross(middle - numbers[:3], numbers[3:])
                radius += float(np.linalg.norm(across) / np.linalg.norm(numbers[3:]))
    return radius


def values_of(name: str, words: list[str]) -> list[Array]:
    """Each time that an option of numbers is given. fwh judges what is left out here."""
    found = []
    for word in words:
        with suppress(ValueError):
            if word.startswith(f"{name}="):
                found.append(np.array(word.partition("=")[2].split(","), float))
    return [values for values in found if np.isfinite(values).all()]


def given_axes(words: list[str]) -> Array | None:
    """Those of --polar-axis."""
    given = np.concatenate([*values_of("--polar-axis", words)[-1:], np.zeros(6)])
    return polar_axes(given[:3], given[3:6]) if given.any() else None


def survey_of(
    whole: Sum, call: list[object], words: list[str], least: float, folder: Path
) -> Survey:
    """So far away that even the longest wave of the record has no near field."""
    first = whole.parts[0].source
    planes = circles(first.surface, given_axes(words))
    options = [word for word in words if word.split("=")[0] in ("--rpm", "--blades")]
    spins = {round(np.linalg.norm(part.source.surface.motion.omega), 6) for part in whole.parts}
    spins -= {0}
    steady = all(part.source.surface.motion.path is None for part in whole.parts)
    if not options and steady and len(spins) == 1:
        # Harmonics need whole revolutions, also once a start-up is left out.
        if (omega := spins.pop()) * np.ptp(first.time) > 2 * np.pi * FEWEST_REVOLUTIONS:
            options = [f"--rpm={omega * 30 / np.pi:.12g}"]
    travel = "--observer-velocity=" + listed(first.surface.motion.velocity)
    distance = max(least, first.medium.c0 * min(np.ptp(first.time), LONGEST_PERIOD))
    return take_survey(partial(run, *call, *options, travel), planes, distance, folder)


def default_observers(survey: Survey, distance: float, first: Model, words: list[str]) -> list[str]:
    """On the body's side of every mirror."""
    walls = [one for one in values_of("--ground", words) if len(one) == 6]
    planes = [np.array([*one.point, *one.normal]) for one in first.surface.symmetry.mirrors]
    middle = first.surface.extent()[0]
    for plane in planes + values_of("--mirror", words):
        side = -1 if (middle - plane[:3]) @ plane[3:6] < 0 else 1
        walls.append(np.array([*plane[:3], *side * plane[3:6]]))
    options = [f"--observer={listed(at)}" for at in loudest_places(survey, distance, walls)]
    if not any(word.startswith("--observer-velocity") for word in words):
        options.append("--observer-velocity=" + listed(first.surface.motion.velocity))
    return options


def observers_section(folder: Path, whole: Sum, alone: bool, chosen: bool) -> Iterator[str]:
    names, levels = read_levels(folder)
    body: Any = whole.parts[0].source.surface if alone else whole.extent()
    yield tag("h2", "Observers")
    if chosen:
        yield tag("p", "They lie in the far field, towards the loudest directions.")
    figure = report_surface.observers(names, places_of(levels), MOST_PLOTTED, body)
    yield image(figure, "The observers around the surface")


def sections(
    options: argparse.Namespace, passed: list[str], scratch: Path, skipped: list[str]
) -> Iterator[str]:
    """Adds to `skipped` why observers were left out."""
    measured = {options.measured_as: read_measured(options.measured)} if options.measured else {}
    inputs = [options.input, *filter(is_input, passed)]
    passed = [word for word in passed if not is_input(word)]
    whole = Sum(placed_parts(inputs, options))
    models = {str(part.name): cast(Model, part.source) for part in whole.parts}
    suffixes = {path: f": {path}" if len(models) > 1 else "" for path in models}
    common = [word for word in passed if word.split("=")[0] in (*LEVELS, *BODY, *ORIGIN)]
    passed = [word for word in passed if word not in common]
    call: list[object] = ["fwh", *inputs, *common]
    call += passed_on(options, "start", "end", "zones", "threads")
    infos = {path: json.loads(run("info", path, "--json", "--no-findings")) for path in models}
    model = models[options.input]
    radius = body_radius(whole, common)
    clear = 2 * (radius + max(one.get("acoustic", {}).get("nearest", 0) for one in infos.values()))
    words = [*common, *passed]
    survey = survey_of(whole, call, words, max(200 * radius, 0.2, clear), scratch / "survey")
    far = far_distance(survey, radius, clear, model.medium.c0)
    if chosen := not any(word.split("=")[0] in PLACEMENTS for word in passed):
        passed += default_observers(survey, far, model, words)
    printed, reasons = radiate([*call, *passed], scratch / "sound")
    # Among the survey's many observers a start-up shows that a few can miss.
    if survey.start_up > read_summary(scratch / "sound")[START_UP] + model.step:
        call.append(f"--start-up={survey.start_up / (survey.start_up + survey.counted):.6g}")
        printed, reasons = radiate([*call, *passed], scratch / "sound")
    skipped += reasons
    other = Model(options.compare, options.start, options.end) if options.compare else None
    findings = dict(zip(models, examine(models, options.zones, other)))
    untrusted = [one for found in findings.values() for one in found.untrusted]
    survey = replace(survey, features=[doubted(one, untrusted) for one in survey.features])
    yield headline(scratch / "sound", survey.features)
    proofs = {path: run("check", path, may_fail=True) for path in models}
    for path, suffix in suffixes.items():
        yield from findings_list(findings[path], proofs[path], suffix)
    for path, suffix in suffixes.items():
        yield from surface_section(models[path], infos[path], suffix)
        yield from findings_tables(findings[path], models[path].surface.zone_names)
    yield from observers_section(scratch / "sound", whole, len(inputs) == 1, chosen)
    yield from (tag("p", f"Skipped: {reason}.") for reason in reasons)
    # A wall at rest displaces no air, and its thickness noise is the model's error.
    solid = all(one.surface.solid for one in models.values())
    solid &= survey.levels["thickness"].max() > survey.levels["OASPL"].max() - PROMISED_RANGE
    origin = origin_text(survey, given_axes(words), radius)
    yield from levels_section(scratch / "sound", printed, solid, origin)
    if len(whole.parts) > 1:
        yield from shares_section(scratch / "sound")
    yield from sound_sections(scratch / "sound", measured, solid, untrusted)
    yield from directivity_section(survey, solid, any(model.surface.motion.velocity))
    start_up = max(read_summary(scratch / "sound")[START_UP], survey.start_up)
    if len(inputs) == 1 and survey.features:
        whole_model = Model(options.input, model.time[0] + start_up, options.end)
        copies, axis = values_of("--copies", common), values_of("--axis", common)
        wheel: dict[str, Any] = dict(
            copies=int(copies[-1][0]) if copies else None,
            axis=np.split(axis[-1], 2) if axis else None,
        )
        yield from map_section(whole_model, survey, options.zones, wheel)
    for path, suffix in suffixes.items():
        yield from modal_section(path, options, start_up, suffix)
        yield tag("h2", "The model's proof" + suffix)
        yield tag(
            "p",
            "Third-octave levels from the model, against those stored during the run "
            "from the uncompressed samples of all faces.",
        )
        yield tag("pre", proofs[path])
    yield tag("p", f"Made by sonopod {__version__} with")
    yield tag("pre", " ".join(sys.argv))


def main() -> None:
    parser = command.new_parser(__doc__, "MODEL...", "PAGE.html")
    parser.allow_abbrev = False
    add = parser.add_argument
    add("--zones", metavar="A,B:0.5", help="radiate these zones only, each with a weight")
    add("--compare", metavar="MODEL", help="another surface of the same run, to agree with")
    add("--title", default="Noise report", help="of the page")
    add(
        "--measured", metavar="FILE", type=Path, help="lay this table of Hz and dB over the spectra"
    )
    add(
        "--measured-as",
        choices=("spl", "psd", "third-octaves", "tones"),
        default="spl",
        help="what its levels are (default: spl)",
    )
    options, passed = parser.parse_known_args(joined(sys.argv[1:]))
    if any(word.startswith(("--map", "--each-zone", "--each-model")) for word in passed):
        parser.error(
            "--map, --each-zone and --each-model write files of their own; use sonopod fwh"
        )
    if next(filter(is_input, joined(sys.argv[1:]))).startswith("-"):
        parser.error(f"{', '.join(PLACING)} come after the model that they place")
    if options.compare and any(map(is_input, passed)):
        parser.error("--compare takes one model, as it was recorded")
    set_threads(options.threads)
    skipped: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        body = "\n".join(sections(options, passed, Path(scratch), skipped))
    path = Path(options.output)
    if path.suffix.lower() not in (".html", ".htm"):
        path /= "report.html"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page(options.title, body), "utf-8", "replace")
    print(path)
    if skipped:
        sys.exit(1)

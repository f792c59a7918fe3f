"""The report's sections on the surface fields: where the sound comes from, and their modes."""
from __future__ import annotations

import argparse
from typing import Any, Iterator

import numpy as np

from . import report_plots, report_surface
from ._c import Error
from .report_page import image, span, table, tag
from .report_survey import Survey, axis_name
from .source import Model

MOST_MODAL_SAMPLES, RANK, SHAPES, MAP_TOLERANCE = 4096, 20, 4, 3.0
MOST_ZONES = 6


def zone_weights(text: str | None, names: list[str]) -> dict[str, float] | None:
    """Of a --zones that fwh has accepted."""
    items = [(x, "1") if x in names else x.rsplit(":", 1) for x in text.split(",")] if text else []
    return {name: float(weight) for name, weight in items} or None


def map_section(
    model: Model, survey: Survey, zones: str | None, wheel: dict[str, Any]
) -> Iterator[str]:
    """Of the loudest tone or band, where that is loudest. `wheel` holds `copies` and `axis`."""
    feature, faces = survey.features[0], model.surface
    direction = survey.directions[feature.levels.argmax()]
    yield tag("h2", "Where the sound comes from")
    try:
        shares, error = model.source_map(
            survey.centre + survey.distance * direction,
            (feature.band[0], min(feature.band[1], model.fmax)),
            zone_weights(zones, list(faces.zone_names)),
            faces.motion.velocity,
            **wheel,
        )
    except Error as refusal:
        yield tag("p", f"Not available: {refusal}.")
        return
    if not abs(error) <= MAP_TOLERANCE:
        yield tag(
            "p",
            f"Not available: the surface fields give the {feature.name} {error:+.1f} dB off, so a "
            "map would show their error. It takes a model with a smaller fieldTolerance.",
        )
        return
    yield tag(
        "p",
        f"Each face's share of the loudest {'tone, at' if feature.is_tone else 'band, the'} "
        f"{feature.name}, in the far field towards {axis_name(direction)}, where it is loudest. "
        f"Red faces add to it, and blue ones cancel it. The fields that the map is made from give "
        f"its level within {max(abs(error), 0.01):.2f} dB.",
    )
    yield image(report_surface.source_map(faces, shares), "Source map")
    if faces.zone is not None and len(faces.zone_names) > 1:
        sums = np.bincount(faces.zone, shares, len(faces.zone_names))
        order = np.argsort(-abs(sums))
        rows = [(faces.zone_names[i], f"{sums[i]:.1%}") for i in order[:MOST_ZONES]]
        if len(rest := order[MOST_ZONES:]):
            rows.append((f"{len(rest)} more", f"{sums[rest].sum():.1%}"))
        yield table(["Zone", "Share"], rows)


def modal_section(
    path: str, options: argparse.Namespace, start_up: float, suffix: str
) -> Iterator[str]:
    model = Model(path, options.start, options.end)
    yield tag("h2", "POD and DMD" + suffix)
    if not model.fields:
        yield tag("p", "The model holds no surface fields.")
        return
    if first := max(len(model.time) - MOST_MODAL_SAMPLES, round(start_up / model.step)):
        model = Model(path, model.time[first], options.end)
    field = model.fields[0]
    try:
        pod, dmd = model.pod(field, RANK), model.dmd(field, RANK)
    except Error as error:
        yield tag("p", f"Not available: {error}.")
        return
    if not len(pod.modes):
        yield tag("p", f"The field {field} is steady on the surface, so it has no modes.")
        return
    yield tag(
        "p",
        f"Of the field {field} at rank {RANK}, from {span(model.time)}. DMD modes that die away "
        "within a period are left out.",
    )
    waves = (dmd.frequency > 0) & (dmd.frequency <= model.fmax) & (dmd.amplitude > 0)
    waves &= dmd.growth_rate > -dmd.frequency
    yield image(
        report_plots.modal_spectra(pod, dmd, waves, model.fmax, model.units[field]),
        "Singular values and DMD amplitudes",
    )
    energy = pod.energy_share
    rows = [
        {f"POD {i + 1}: {energy[i]:.1%}": mode for i, mode in enumerate(pod.modes[:SHAPES])},
        {
            f"DMD {i + 1}: {dmd.frequency[mode]:.4g} Hz": dmd.modes[mode].real
            for i, mode in enumerate(np.flatnonzero(waves)[:SHAPES])
        },
    ]
    yield tag("p", "The leading modes: by their share of the energy, and by their amplitude.")
    yield image(report_surface.shapes(model.surface, [*filter(None, rows)]), "Leading mode shapes")

"""The report's findings on the surface's place, and the shading of what they put in doubt."""
from __future__ import annotations

import re
from dataclasses import replace
from typing import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from .findings import Findings, Untrusted
from .report_modes import zone_weights
from .report_page import table, tag
from .report_plots import legend_above
from .source import Model
from .tones import Feature


def examine(models: Mapping[str, Model], zones: str | None, other: Model | None) -> list[Findings]:
    """Of each model, with those of the chosen zones that it has."""
    everywhere = [name for model in models.values() for name in model.surface.zone_names]
    weights = zone_weights(zones, everywhere)
    return [
        model.findings(
            weights and {k: v for k, v in weights.items() if k in model.surface.zone_names}, other
        )
        for model in models.values()
    ]


def findings_list(found: Findings, checked: str, suffix: str) -> Iterator[str]:
    """`checked` is what `sonopod check` printed, with its complaints."""
    faults = re.findall(r"(?m)^sonopod check: (.*)", checked)
    lines = [(True, f"The model fails its check: {fault}.") for fault in faults]
    lines += [(line.warning, line.text.replace("`", "")) for line in found.lines]
    yield tag("h2", "Findings" + suffix)
    yield "<ul>"
    for warning, text in lines:
        yield f"<li>{tag('strong', 'Warning: ') * warning}{tag('span', text)}</li>"
    yield "</ul>"


def cell(value: float, form: str) -> str:
    return re.sub(r"^-(?=[0.]+%?$)", "", format(value, form)) if np.isfinite(value) else ""


def findings_tables(found: Findings, names: Sequence[str]) -> Iterator[str]:
    """Each zone, and each band if eddies cross or there is another surface."""
    columns = {
        "Face size (m)": ("face_size", ".3g"),
        "Faces resolve (Hz)": ("faces_resolve", ".0f"),
        "Cell size (m)": ("cell_size", ".3g"),
        "Cells resolve (Hz)": ("cells_resolve", ".0f"),
        "Crossed by eddies": ("eddy_area", ".0%"),
    }
    yield known_columns("Zone", names, columns, found.zones)
    bands = found.bands
    if len(bands["low"]) and (found.eddies.any() or np.isfinite(bands["difference"]).any()):
        yield tag(
            "p",
            "The next table divides the sound over all directions into bands. The faces that "
            "eddies cross have a negative share, or one above 100%, where they cancel the rest. "
            "The volume term is an estimate of what FW-H lacks of them.",
        )
        columns = {
            "Against the loudest (dB)": ("level", ".1f"),
            "From the eddies' faces": ("from_eddies", ".0%"),
            "Volume term": ("volume_term", ".0%"),
            "Monopole": ("monopole", ".0%"),
            "From the other surface (dB)": ("difference", ".1f"),
        }
        edges = [f"{low:.0f} to {high:.0f}" for low, high in zip(bands["low"], bands["high"])]
        yield known_columns("Band (Hz)", edges, columns, bands)


def known_columns(
    title: str, rows: Sequence[str], columns: Mapping[str, tuple[str, str]], values: Mapping
) -> str:
    known = {
        name: [cell(value, form) for value in values[key]]
        for name, (key, form) in columns.items()
        if np.isfinite(values[key]).any()
    }
    return table([title, *known], zip(rows, *known.values()))


def doubted(feature: Feature, untrusted: Sequence[Untrusted]) -> Feature:
    return replace(feature, in_doubt=any(x.low <= feature.frequency <= x.high for x in untrusted))


def shaded(figure: Figure, untrusted: Sequence[Untrusted]) -> Figure:
    """Of a spectrum."""
    (panel,) = figure.axes
    left, right = panel.get_xlim()
    spans = [(max(one.low, left), min(one.high, right)) for one in untrusted]
    for i, span in enumerate(span for span in spans if span[0] < span[1]):
        panel.axvspan(*span, color="0.88", lw=0, zorder=0, label=None if i else " in doubt")
    panel.set_xlim(left, right)
    legend_above(panel)
    return figure

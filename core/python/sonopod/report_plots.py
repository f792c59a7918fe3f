"""The curves of `sonopod report`."""
from __future__ import annotations

from itertools import cycle
from typing import Any, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from ._c import Array
from .modal import Dmd, Pod
from .plotting import COLOURS, PAGE_WIDTH, label, new_figure
from .tones import THIRD_OCTAVE
from .waveforms import smooth

Curves = tuple[Array, Mapping[str, Array]]
PERIODS = 4
NARROWEST = 5  # dB, so that a settled level looks flat
LINES = COLOURS[1:]


def legend_above(panel: Axes) -> None:
    """So that all panels of a page are equally wide."""
    longest = max(map(len, panel.get_legend_handles_labels()[1]))
    columns = int(np.clip(100 // (longest + 7), 1, 7))
    panel.legend(ncol=columns, loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderpad=0)


def fit_to(panel: Axes, start: float, end: float) -> None:
    """A start-up would flatten all that counts."""
    curves = (line.get_data() for line in panel.lines)
    if top := max(abs(y[(x >= start) & (x <= end)]).max(initial=0) for x, y in curves):
        low, high = panel.get_ylim()
        panel.set_ylim(max(low, -1.5 * top), min(high, 1.5 * top))


def waveforms(parts: Mapping[str, Curves], counted: Array, peaks: Sequence[float]) -> Figure:
    """A row per observer: all times, and a few periods of its peak frequency. `parts` begins with
    the whole pressure. Times outside `counted` [observer, 2] are shaded."""
    names = list(next(iter(parts.values()))[1])
    figure, axes = new_figure(len(names), 2, PAGE_WIDTH, 0.6 + 1.5 * len(names))
    for (whole, close), name, (start, end), peak in zip(axes, names, counted, peaks):
        middle, half = (start + end) / 2, np.fmin(PERIODS / peak, (end - start) / 2) / 2
        for i, (part, (time, signals)) in enumerate(parts.items()):
            style = dict(color=COLOURS[i], lw=0.6 if i else 1, zorder=3 - i / 2, label=part)
            whole.plot(*smooth(time, signals[name]), **style)
            if i:
                style.update(lw=1, zorder=3, linestyle=(":", "--")[i % 2])
            close.plot(*smooth(time, signals[name], middle - half, middle + half), **style)
        valid = time[np.isfinite(signals[name])]
        for left, right in (valid[0], start), (end, valid[-1]):
            if right - left > (time[1] - time[0]) / 2:
                whole.axvspan(left, right, color="0.88", zorder=0)
        fit_to(whole, start, end)
        whole.set_title(label(name), loc="left")
        whole.set_ylabel("Pa")
        for panel in whole, close:
            panel.margins(x=0)
            panel.locator_params("x", nbins=5)
            panel.ticklabel_format(axis="x", useOffset=False)
    if len(parts) > 1:
        legend_above(axes[0, 1])
    for panel in axes[-1]:
        panel.set_xlabel("Observer time (s)")
    return figure


def make_logarithmic(panel: Axes, name: str) -> None:
    """With plain numbers, and for frequencies also at 2 and 5."""
    panel.set(**{f"{name}scale": "log"})
    axis = getattr(panel, f"{name}axis")
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if name == "x" else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def frame_levels(panel: Axes, unit: str) -> None:
    top = max((np.fmax.reduce(line.get_ydata(), initial=-300) for line in panel.lines), default=0)
    make_logarithmic(panel, "x")
    panel.set(xlabel="Frequency (Hz)", ylabel=unit)
    panel.set_ylim(max(panel.get_ylim()[0], top - 90), top + 5)
    panel.grid(which="both", alpha=0.25)
    legend_above(panel)


def spectrum(
    computed: Curves, unit: str, measured: Curves | None, joined: bool = True, **style: Any
) -> Figure:
    figure, ((panel,),) = new_figure(1, 1, PAGE_WIDTH, 3.3)
    hz, curves = computed
    for colour, (name, levels) in zip(LINES, curves.items()):
        panel.plot(hz[hz > 0], levels[hz > 0], color=colour, label=label(name), **style)
    if measured:
        hz, curves = measured
        lines = [dict(linestyle=dashes) for dashes in ("-", "--", ":", "-.")]
        marks = [dict(linestyle="", marker=mark, markerfacecolor="none") for mark in "osD^v>"]
        for look, (name, levels) in zip(cycle(lines if joined else marks), curves.items()):
            title = f"measured, column{label(name)}" if len(curves) > 1 else "measured"
            panel.plot(hz[hz > 0], levels[hz > 0], color="black", label=title, **look)
    frame_levels(panel, unit)
    return figure


def third_octaves(computed: Curves, errors: Curves, unit: str, measured: Curves | None) -> Figure:
    """Row 0, all that lies below the bands, is a dashed line that ends where they begin."""
    figure = spectrum(computed, f"Third octaves ({unit})", measured, marker=".")
    (panel,), (hz, curves) = figure.axes, computed
    edge = hz[1] / THIRD_OCTAVE**0.5
    for colour, levels in zip(LINES, curves.values()):
        panel.plot([edge / 4, edge], [levels[0]] * 2, "<--", color=colour, markevery=[0])
    panel.autoscale(axis="y")
    frame_levels(panel, panel.get_ylabel())
    limits = panel.get_ylim()
    for colour, levels, error in zip(LINES, curves.values(), errors[1].values()):
        level, half = levels[1:], error[1:].clip(0, 200)
        panel.fill_between(hz[1:], level - half, level + half, color=colour, alpha=0.15, lw=0)
    panel.set_ylim(limits)
    return figure


def level_history(history: Curves, so_far: Curves, unit: str) -> Figure:
    figure, ((panel,),) = new_figure(1, 1, PAGE_WIDTH, 2.8)
    for colour, (name, levels), mean in zip(LINES, history[1].items(), so_far[1].values()):
        panel.plot(history[0], levels, color=colour, alpha=0.5, linewidth=0.7)
        panel.plot(so_far[0], mean, color=colour, linewidth=1.6, label=label(name))
    low, high = panel.get_ylim()
    margin = max(NARROWEST - (high - low), 0) / 2
    low, high = low - margin, high + margin
    panel.set(
        xlabel="Observer time (s)", ylabel=f"OASPL ({unit})", ylim=(max(low, high - 60), high)
    )
    panel.grid(alpha=0.3)
    legend_above(panel)
    return figure


def modal_spectra(pod: Pod, dmd: Dmd, waves: Array, fmax: float, unit: str) -> Figure:
    """`waves` says which of the DMD's modes to show."""
    figure, ((left, right),) = new_figure(1, 2, PAGE_WIDTH, 2.8)
    sigma = pod.sigma[: len(pod.modes)]
    make_logarithmic(left, "y")
    left.plot(np.arange(1, len(sigma) + 1), sigma / sigma[:1], ".-", color=LINES[0], ms=3)
    left.locator_params("x", integer=True)
    left.set(title="POD", xlabel="Mode", ylabel="Singular value over the first")
    left.set(xlim=(0, len(sigma) + 1), ylim=(min(left.get_ylim()[0], 0.08), 1.3))
    right.plot(dmd.frequency[waves], dmd.amplitude[waves], "o", color=LINES[0], ms=3)
    right.set(title="DMD", xlabel="Frequency (Hz)", ylabel=f"Amplitude ({unit})", xlim=(0, fmax))
    if waves.any():
        make_logarithmic(right, "y")
        amplitudes = dmd.amplitude[waves]
        floor = min(amplitudes.min() / 2, amplitudes.max() / 100)
        right.vlines(dmd.frequency[waves], floor, amplitudes, LINES[0], lw=0.5)
        right.set_ylim(floor, 2 * amplitudes.max())
        right.set_xlim(0, min(fmax, 3 * dmd.frequency[waves].max()))
    else:
        right.set_yticks([])
        right.text(0.5, 0.5, "No mode lasts a period", ha="center", transform=right.transAxes)
    for panel in left, right:
        panel.grid(alpha=0.25)
    return figure

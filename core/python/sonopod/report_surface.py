"""The report's pictures of the surface: its zones, the observers around it, and values on it."""
from __future__ import annotations

from typing import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import SymLogNorm, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from ._c import Array
from .plotting import COLOURS, PAGE_WIDTH, draw_surface, label, new_figure, screen_axes
from .surface import Surface

View = tuple[float, float, float]
ABOVE, BELOW = (0.7, -0.45, 0.55), (-0.7, 0.45, -0.55)
# From where each is seen, and the coordinates to the right and upwards.
SIDES = ((0, -1, 0), 0, 2), ((1, 0, 0), 1, 2), ((0, 0, 1), 0, 1)
MOST_NAMED, MOST_DOTS = 24, 3000


def views(faces: Surface) -> tuple[View, View]:
    """From two opposite sides. A 2-D mesh is seen nearly along its thickness."""
    if not any(line := np.abs(faces.symmetry.extrusion)):
        return ABOVE, BELOW
    x, y, z = 0.4 * np.array(ABOVE) + line / np.linalg.norm(line)
    return (x, y, z), (-x, -y, -z)


def draw_axes(panel: Axes, view: View) -> None:
    """Arrows along x, y and z in the lower left corner."""
    for name, arrow in zip("xyz", screen_axes(view)):
        style = dict(xycoords="axes fraction", textcoords="offset points", annotation_clip=False)
        line = dict(arrowstyle="<-", shrinkA=0, shrinkB=0, linewidth=0.7)
        panel.annotate("", (0, 0), 18 * arrow, arrowprops=line, **style)
        beyond = 18 * arrow + 5 * arrow / (np.linalg.norm(arrow) + 1e-9)
        panel.annotate(name, (0, 0), beyond, ha="center", va="center", fontsize=8, **style)


def frame_in_metres(panel: Axes, right: int, up: int) -> None:
    panel.set(frame_on=True, xlabel=f"{'xyz'[right]} (m)", ylabel=f"{'xyz'[up]} (m)")
    panel.set_aspect("equal")
    panel.locator_params(nbins=4)
    panel.tick_params(labelsize=8)
    panel.grid(alpha=0.25)


def share_scale(panels: Sequence[Axes]) -> None:
    """Each shows a square of one size around what it holds."""
    half = 0.56 * max(panel.dataLim.size.max() for panel in panels) or 1
    for panel in panels:
        x, y = panel.dataLim.get_points().mean(0)
        panel.set(xlim=(x - half, x + half), ylim=(y - half, y + half))


def zones(faces: Surface) -> Figure:
    """Two oblique views, and the three that have a scale."""
    figure, axes = new_figure(2, 3, PAGE_WIDTH, 5)
    palette = to_rgba_array(COLOURS[1:])[np.arange(len(faces.zone_names)) % len(COLOURS[1:]), :3]
    colours = palette[np.zeros(len(faces.centres), int) if faces.zone is None else faces.zone]
    normals = faces.areas / np.linalg.norm(faces.areas, axis=1, keepdims=True).clip(1e-300)

    def draw(panel: Axes, view: View, ticks: bool) -> None:
        toward = np.divide(view, np.linalg.norm(view))
        shaded = colours * (0.6 + 0.4 * np.abs(normals @ toward).clip(0, 1))[:, None]
        drawn = draw_surface(panel, faces, shaded[:, 0], view=view, ticks=ticks)
        # The edges show faces that are seen from the side.
        order = np.argsort(faces.centres @ toward)
        drawn.set(array=None, color=shaded[order], linewidth=0.5)

    for panel, view in zip(axes[0], views(faces)):
        draw(panel, view, False)
        draw_axes(panel, view)
    for panel, (side, right, up) in zip(axes[1], SIDES):
        draw(panel, side, True)
        frame_in_metres(panel, right, up)
    share_scale(axes[1])
    named = zip(palette, faces.zone_names[:MOST_NAMED])
    patches = [Patch(color=colour, label=label(name)) for colour, name in named]
    columns = 1 + (len(patches) > MOST_NAMED / 2)
    axes[0, 2].legend(handles=patches, title="Zones", loc="center", ncol=columns, frameon=False)
    axes[0, 2].set_axis_off()
    return figure


def observers(
    names: Sequence[str], places: Array, plotted: int, body: Surface | tuple[Array, float]
) -> Figure:
    """The first `plotted` have the colours of their curves. Several surfaces are a circle."""
    figure, axes = new_figure(1, 3, PAGE_WIDTH, 3.3)
    for panel, (_, right, up) in zip(axes[0], SIDES):
        if isinstance(body, Surface):
            dots = body.centres[:: 1 + len(body.centres) // MOST_DOTS]
            panel.plot(dots[:, right], dots[:, up], "s", color="0.3", markersize=1.5)
        else:
            panel.add_patch(Circle(body[0][[right, up]], body[1], color="0.3"))
        panel.plot(places[plotted:, right], places[plotted:, up], ".", color="0.6")
        for i, (name, place) in enumerate(zip(names[:plotted], places)):
            style = dict(color=COLOURS[1 + i], markerfacecolor="none", markeredgewidth=1.5)
            panel.plot(place[right], place[up], "osD^v>"[i], label=label(name), **style)
        frame_in_metres(panel, right, up)
    share_scale(axes[0])
    handles, titles = panel.get_legend_handles_labels()
    figure.supxlabel(" \n " if sum(map(len, titles)) < 80 else " \n \n ", fontsize=8)
    figure.legend(
        [*handles, Patch(color="0.3")],
        [*titles, "surface"],
        loc="lower center",
        ncol=7 if sum(map(len, titles)) < 80 else 3,
        frameon=False,
    )
    return figure


def _limit(values: Array) -> float:
    """A few faces that stand out must not bleach all others."""
    return float(np.percentile(abs(values), 99) or abs(values).max() or 1)


def shapes(faces: Surface, rows: Sequence[Mapping[str, Array]]) -> Figure:
    """Rows of modes by their titles, each to its own scale and from the side that shows more of it.
    Of a vector, the largest component."""
    figure, axes = new_figure(len(rows), max(map(len, rows)), PAGE_WIDTH, 2.3 * len(rows))
    # The layout misjudges the titles of panels that keep their aspect.
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 0.97))
    for panel in axes.ravel():
        panel.set_axis_off()
    for panels, row in zip(axes, rows):
        for panel, (title, values) in zip(panels, row.items()):
            if values.ndim == 2:
                along = np.linalg.norm(values, axis=0).argmax()
                title, values = f"{title}, along {'xyz'[along]}", values[:, along]
            view = max(views(faces), key=lambda one: values**2 @ (faces.areas @ one).clip(0))
            drawn = draw_surface(panel, faces, values / _limit(values), (-1, 1), "coolwarm", view)
            panel.set_title(title, fontsize=9)
            draw_axes(panel, view)
    figure.colorbar(drawn, ax=axes, ticks=(-1, 0, 1), shrink=0.7, label="Relative value")
    return figure


def source_map(faces: Surface, shares: Array) -> Figure:
    """Beyond an even spread the colours are logarithmic. Else faces in a wake, which cancel each
    other, would bleach those that the sound comes from."""
    figure, axes = new_figure(1, 2, PAGE_WIDTH, 3)
    areas = np.linalg.norm(faces.areas, axis=1)
    density = shares * areas.sum() / areas.clip(1e-300)
    top = max(_limit(density), 1)
    scale = SymLogNorm(1, 0.5, -top, top)
    for panel, view in zip(axes[0], views(faces)):
        drawn = draw_surface(panel, faces, density, colours="coolwarm", view=view)
        drawn.set_norm(scale)
        draw_axes(panel, view)
    figure.colorbar(
        drawn, ax=axes, shrink=0.8, format="{x:g}", label="Share per area, over the mean"
    )
    return figure

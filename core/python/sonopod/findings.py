"""Whether a surface is well placed."""
from __future__ import annotations

from ctypes import POINTER, c_char, c_char_p, c_double, c_int, c_int64, c_uint8
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _c
from ._c import Array, doubles, struct

_KINDS, _RANGES, _BANDS, _ZONES = 7, 64, 32, 256

# fmt: off
_line = struct("finding", (c_int, "kind warning"), (c_char * 1024, "text"))
_range = struct("untrusted", (c_double, "low high"), (c_int, "kind"))
_zone = struct(
    "zone_findings", (c_double, "cell_size cells_resolve face_size faces_resolve eddy_area"))
_band = struct(
    "band_findings", (c_double, "low high level from_eddies volume_term monopole difference"))
VIEW = struct(
    "findings", (c_int64, "lines"), (_line * _KINDS, "line"), (c_int64, "ranges"),
    (_range * _RANGES, "untrusted"), (c_int64, "bands"), (_band * _BANDS, "band"),
    (c_int64, "zones"), (_zone * _ZONES, "zone"), (POINTER(c_uint8), "eddies"),
    (c_double, "resolved agree_from agree_to start end"))
SETTINGS = struct(
    "findings_settings", (doubles, "zone_weights start_up"), (c_double, "most_values"))
# fmt: on


class Finding(NamedTuple):
    kind: str
    warning: bool  # else it is a note
    text: str


class Untrusted(NamedTuple):
    low: float
    high: float
    kind: str


def _name(kind: int) -> str:
    return str(_c.call("finding_name", kind, returns=c_char_p).decode())


def _columns(kind: Any, rows: list[Any]) -> dict[str, Array]:
    return {name: np.array([getattr(row, name) for row in rows]) for name, _ in kind._fields_}


@dataclass(frozen=True)
class Findings:
    """Printed, it is its lines. Frequencies are in Hz, and what is unknown is NaN.

    `zones` has cell_size, cells_resolve, face_size, faces_resolve and eddy_area for each zone.
    `bands` has low, high, level, from_eddies, volume_term, monopole and difference for each band.
    """

    lines: list[Finding]
    untrusted: list[Untrusted]
    zones: dict[str, Array]
    bands: dict[str, Array]
    eddies: Array  # [faces]: whether they cross
    resolved: float
    agreement: tuple[float, float]

    def __str__(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @staticmethod
    def from_c(view: Any, faces: int) -> Findings:
        return Findings(
            [
                Finding(_name(line.kind), bool(line.warning), line.text.decode(errors="replace"))
                for line in view.line[: view.lines]
            ],
            [
                Untrusted(one.low, one.high, _name(one.kind))
                for one in view.untrusted[: view.ranges]
            ],
            _columns(_zone, view.zone[: view.zones]),
            _columns(_band, view.band[: view.bands]),
            _c.copy(view.eddies, faces).astype(bool),
            view.resolved,
            (view.agree_from, view.agree_to),
        )

"""Several sources heard together."""
from __future__ import annotations

import math
import os
import weakref
from ctypes import POINTER, byref, c_double, c_int64, pointer
from dataclasses import dataclass
from typing import Any, Iterable, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _c
from ._c import Array, InputError
from .sound import Aircraft, FlyOver, Range, Sound, _settings
from .source import Audible, Source, Zones
from .surface import Vector


@dataclass(frozen=True)
class Part:
    """A source in its place: mirrored across the normal `flip`, turned by `turn` degrees about
    `axis`, both through `pivot`, and then shifted. `delay` is added to its times."""

    source: Source
    shift: Vector = (0, 0, 0)
    turn: float = 0
    delay: float = 0
    axis: Vector = (0, 0, 1)
    flip: Vector = (0, 0, 0)
    pivot: Vector = (0, 0, 0)
    zones: Zones | None = None
    name: str | None = None

    def to_c(self) -> Any:
        axis = _c.array("axis", self.axis, (3,))
        if not axis.any():
            raise InputError("a turn needs an axis that is not zero")
        turn = math.radians(self.turn) * axis / np.linalg.norm(axis)
        vectors: dict[str, Any] = dict(
            pivot=self.pivot, flip=self.flip, turn=turn, shift=self.shift
        )
        placement = _c.placement(
            *(tuple(_c.array(name, value, (3,))) for name, value in vectors.items()), self.delay
        )
        source, weights = self.source._weighted(self.zones)
        name = os.fsencode(self.name) if self.name else None
        return _c.part(name, source._handle, placement, _c.pointer(weights))


class SoundOfSum(Sound):
    """The whole, and in `parts` each source alone at the same times."""

    _writer = "sum_write"

    def __init__(self, handle: Any, count: int) -> None:
        owner = _Owner()
        weakref.finalize(owner, _c.call, "sum_destroy", handle)
        super().__init__(handle, owner)
        self.parts = [
            Sound(_c.call("sum_part", handle, c_int64(i), returns=POINTER(_c.sound)), owner)
            for i in range(count)
        ]

    def shares(
        self, spectrum_range: Range = None, reference: float | None = None
    ) -> tuple[Array, Array]:
        """For [observer, part]: its level alone in dB, and its share of the whole's mean square."""
        settings = _settings(None, "hann", 0.5, spectrum_range)
        settings.reference = reference or 0
        levels, shares = np.zeros((2, len(self.names), len(self.parts)))
        _c.run("sum_shares", self._handle, byref(settings), _c.pointer(levels), _c.pointer(shares))
        return levels, shares


class _Owner:
    """Keeps a sum's memory while the whole or any part is in use."""


class Sum(Audible):
    """Sources on any time grids, each as it is or as a Part."""

    def __init__(self, parts: Iterable[Source | Part]) -> None:
        self.parts = [part if isinstance(part, Part) else Part(part) for part in parts]
        self._start_chosen = all(part.source._start_chosen for part in self.parts)

    def _arguments(self) -> tuple[Any, Any]:
        count = len(self.parts)
        return (_c.part * count)(*(part.to_c() for part in self.parts)), c_int64(count)

    def extent(self) -> tuple[Array, float]:
        """The mean of the placed surfaces' middles, and the radius about it that holds them."""
        middle, radius = np.zeros(3), c_double()
        _c.call("sum_extent", *self._arguments(), _c.pointer(middle), byref(radius))
        return middle, radius.value

    def fly_over(
        self,
        aircraft: Aircraft,
        observers: ArrayLike,
        observer_velocity: Vector,
        ground: tuple[Vector, Vector] = ((0, 0, 0), (0, 0, 0)),
        humidity: float | None = None,
        folder: _c.FilePath | None = None,
    ) -> FlyOver:
        """From short records of steady sound. Each observer goes from its place [observer, 3] until
        it is as far beyond the sources. With a folder, also the tables."""
        places = _c.array("observers", np.atleast_2d(observers), (-1, 3))
        items = [_c.observer(b"mic%d" % (i + 1), tuple(xyz)) for i, xyz in enumerate(places)]
        listed = _c.observers(len(items), (_c.observer * len(items))(*items))
        settings = _c.fwh_settings(
            None,
            tuple(observer_velocity),
            tuple(ground[0]),
            tuple(ground[1]),
            humidity or 0,
            start_up=pointer(c_double(0)) if self._start_chosen else None,
        )
        kind = _c.choice("aircraft", aircraft, get_args(Aircraft))
        rows = np.zeros((len(items), len(_c.fly_over._fields_)))
        path = None if folder is None else os.fsencode(folder)
        heard = *self._arguments(), byref(listed), byref(settings)
        _c.create(c_double, "steady_fly_over", *heard, kind, path, _c.pointer(rows))
        return FlyOver(*rows.T)

    def _radiate(
        self, zones: Zones | None, listed: Any, settings: Any, notice: Any, kept: Any
    ) -> Sound:
        if zones is not None:
            raise InputError("the zones of a sum are given to each Part")
        parts, chosen = self._arguments(), byref(settings)
        _c.run("sum_skip_near", *parts, listed, chosen, notice, None, kept)
        handle = _c.create(POINTER(_c.sound), "sum_create", *parts, kept, chosen)
        return SoundOfSum(handle, len(self.parts))

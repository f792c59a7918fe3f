"""Sources of samples: a model, some of its zones, or its truncated POD or DMD."""
from __future__ import annotations

import os
import weakref
from abc import ABC, abstractmethod
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_double, c_int, c_int64, c_void_p
from ctypes import create_string_buffer, pointer
from typing import Any, Callable, Literal, Mapping, Sequence, TypeVar, Union

import numpy as np
from numpy.typing import ArrayLike

from . import _c
from ._c import Array
from .findings import SETTINGS, VIEW, Findings
from .modal import Dmd, Expansion, Misfit, Pod, Rank, Spod, truncation
from .sound import ObserversSkipped, Sound
from .surface import Medium, Surface, Vector
from .symmetry import Mirror, additions
from .time_tables import TimeTable, time_table

Zones = Union[Sequence[str], Mapping[str, float]]
Amplitudes = Literal["fitted", "first"]
Result = TypeVar("Result")

_SOURCE = POINTER(_c.source)
_SKIP_NOTICE = CFUNCTYPE(None, c_void_p, c_char_p)


def _release(name: str, handle: Any, needed: object) -> None:
    """`needed` is what must outlive the handle."""
    _c.call(name, handle)


def _close_model(model: Any, source: Any) -> None:
    _c.call("source_close", source)
    _c.call("model_close", model)


def _dmd_settings(
    rank: Rank,
    delays: int | None = None,
    forward_backward: bool = False,
    amplitudes: Amplitudes = "fitted",
    forecast: float = 0,
    max_rank: int | None = None,
    control: TimeTable | None = None,
) -> Any:
    first = _c.choice("amplitudes", amplitudes, ("fitted", "first"))
    variant = delays or 0, forward_backward, first
    table = time_table("the control", control)
    return byref(_c.dmd_settings(truncation(rank), *variant, forecast, max_rank or 0, table))


class Audible(ABC):
    """What has a far field: a source, or a sum of them."""

    _start_chosen: bool

    @abstractmethod
    def _radiate(
        self, zones: Zones | None, listed: Any, settings: Any, notice: Any, kept: Any
    ) -> Sound:
        """Copies to `kept` the observers that are not too near, and returns their sound."""

    def _weigh_caps(self, sound: Sound, settings: Any, speed: float | str) -> Sound:
        raise _c.InputError("cap_speed takes one source")

    def fwh(
        self,
        observers: ArrayLike | Mapping[str, Vector],
        zones: Zones | None = None,
        observer_velocity: Vector = (0, 0, 0),
        ground: tuple[Vector, Vector] | None = None,
        humidity: float | None = None,
        *,
        span: float | None = None,
        coherence_length: float | None = None,
        mirrors: Sequence[Mirror] = (),
        copies: int | None = None,
        axis: tuple[Vector, Vector] | None = None,
        incoherent: bool = False,
        observer_path: TimeTable | None = None,
        cap_speed: float | Literal["auto"] | None = None,
    ) -> Sound:
        """The sound at positions [observer, 3], or at named ones.

        `ground` is a point and the normal of a rigid plane. With `humidity` in %, the air absorbs.
        The arguments from `span` on add to the surface's symmetry, as the command's options do;
        `axis` is a point and a direction.
        `observer_path` is a file, or times and places [time, 3], which are added to every observer.
        `cap_speed` weights staggered caps per frequency, for eddies that pass at it, in m/s.
        Observers that are too near raise ObserversSkipped, which holds the sound of the others.
        """
        point, normal = ground or ((0, 0, 0), (0, 0, 0))
        settings = _c.fwh_settings(
            None,
            tuple(observer_velocity),
            tuple(point),
            tuple(normal),
            humidity or 0,
            start_up=pointer(c_double(0)) if self._start_chosen else None,
            additions=additions(mirrors, copies, axis, incoherent, span, coherence_length),
            observer_path=time_table("observer_path", observer_path),
        )
        names = [name.encode() for name in observers] if isinstance(observers, Mapping) else []
        given: Any = list(observers.values()) if isinstance(observers, Mapping) else observers
        listed, kept = _c.observers(), _c.observers()
        reasons: list[str] = []
        notice = _SKIP_NOTICE(lambda _, why: reasons.append(why.decode(errors="replace")))
        try:
            for i, xyz in enumerate(_c.array("observers", np.atleast_2d(given), (-1, 3))):
                _c.run("observers_add", byref(listed), names[i] if names else None, _c.pointer(xyz))
            sound = self._radiate(zones, byref(listed), settings, notice, byref(kept))
        finally:
            _c.call("observers_free", byref(listed))
            _c.call("observers_free", byref(kept))
        if cap_speed is not None:
            sound = self._weigh_caps(sound, settings, cap_speed)
        if reasons:
            raise ObserversSkipped(reasons, sound)
        return sound


class Source(Audible):
    """Surface fields at equally spaced times, decoded on demand. One thread may use it at a time.

    A variable is "p", "U", "rho", "Ux", "Uy", "Uz", "magU", "dpdt" or "dUdt". Those of a model's
    further fields are named alike: "vorticity", "vorticityz", "magvorticity" or "dTdt".
    """

    def __init__(self, handle: Any) -> None:
        view = handle.contents
        self._handle = handle
        # Of some zones: the source that they were cut from, and their weights.
        self._whole: tuple[Source, Array] | None = None
        self._start_chosen = False  # then no start-up is looked for
        self.surface = Surface.from_c(view.surface.contents)
        self.medium = Medium(
            view.medium.c0, view.medium.rho0, view.medium.p0, tuple(view.medium.U0)
        )
        self.time: Array = view.start + view.step * np.arange(view.samples)
        self.step: float = view.step
        self.fmax: float = view.fmax
        labels = {
            i: _c.call("variable_label", handle, i, returns=_c.label)
            for i in range(len(_c.FIELDS))
            if view.fields >> i & 1
        }
        self.units = {label.name.decode(): label.unit.decode() for label in labels.values()}
        self.fields = tuple(self.units)

    def _number(self, variable: str) -> int:
        return _c.create(c_int, "variable_find", self._handle, variable.encode()).value

    def _holder(self, variable: str) -> "Source":
        """The same faces and times, in the model that holds this variable."""
        if self._whole is None:
            return self
        whole, weights = self._whole
        other = whole._holder(variable)
        return self if other is whole else other._derive("source_zones", _c.pointer(weights))

    def _derive(self, name: str, *arguments: Any) -> "Source":
        handle = _c.create(_SOURCE, name, self._handle, *arguments)
        derived = Source(handle)
        derived._start_chosen = self._start_chosen
        weakref.finalize(derived, _release, "source_close", handle, self)
        return derived

    def _weights(self, zones: Zones) -> Array:
        names = tuple(self.surface.zone_names)
        weights = np.zeros(len(names))
        for name in [zones] if isinstance(zones, str) else zones:
            weight = zones[name] if isinstance(zones, Mapping) else 1
            weights[_c.choice("a zone", name, names)] = weight
        return weights

    def _analyse(
        self, kind: str, variable: str, take: Callable[[Any], Result], *arguments: Any
    ) -> Result:
        source = self._holder(variable)
        number = source._number(variable)
        handle = _c.create(
            POINTER(_c.STRUCTS[kind]), f"{kind}_create", source._handle, number, *arguments
        )
        try:
            return take(handle.contents)
        finally:
            _c.call(f"{kind}_destroy", handle)

    def geometry(self, time: float) -> tuple[Array, Array, Array]:
        """The faces' centres, area vectors and velocities [faces, 3] at any time."""
        centres, areas, velocities = (np.zeros_like(self.surface.centres) for _ in range(3))
        arrays = map(_c.pointer, (centres, areas, velocities))
        _c.run("surface_at", self._handle.contents.surface, c_double(time), *arrays)
        return centres, areas, velocities

    def zones(self, zones: Zones) -> "Source":
        """These zones alone, by name, or with a weight on their area."""
        weights = self._weights(zones)
        part = self._derive("source_zones", _c.pointer(weights))
        whole, before = self._whole or (self, 1)
        part._whole = whole, before * weights
        return part

    def reconstruct(
        self, field: str, times: ArrayLike | None = None, derivative: bool = False
    ) -> Array:
        """A field [time, face(, 3)] or its derivative, at the samples or at rising times."""
        source = self._holder(field)
        number = source._number(field)
        _c.choice("the field", field, source.fields)
        if times is not None or derivative:
            chosen = None if times is None else _c.array("times", times, (-1,))
            count = c_int64(0 if chosen is None else len(chosen))
            source = source._derive("source_at", _c.pointer(chosen), count, int(derivative))
        shape = len(source.time), len(self.surface.centres)
        values = np.empty((*shape, 3) if _c.FIELDS[number] == "U" else shape)
        read = source._handle.contents.read
        _c.check(read(source._handle, number, 0, len(values), _c.pointer(values)))
        return values

    def _weighted(self, zones: Zones | None) -> tuple["Source", Array | None]:
        # Zones cut from a model hold its fields alone; their sound is in its acoustic stream.
        source, weights = self._whole or (self, None)
        if zones is not None:
            weights = self._weights(zones) * (1 if weights is None else weights)
        return source, weights

    def _radiate(
        self, zones: Zones | None, listed: Any, settings: Any, notice: Any, kept: Any
    ) -> Sound:
        source, weights = self._weighted(zones)
        settings.zone_weights = _c.pointer(weights)
        handle, chosen = source._handle, byref(settings)
        _c.run("fwh_skip_near", handle, listed, chosen, notice, None, kept)
        return Sound(_c.create(POINTER(_c.sound), "fwh", handle, kept, chosen))

    def _weigh_caps(self, sound: Sound, settings: Any, speed: float | str) -> Sound:
        if speed != "auto" and (isinstance(speed, str) or not speed > 0):
            raise _c.InputError(f"cap_speed is 'auto' or a positive speed, not {speed!r}")
        given = c_double(0 if isinstance(speed, str) else speed)
        handle = self._weighted(None)[0]._handle
        _c.run("weigh_caps", handle, byref(settings), byref(given), sound._handle)
        return Sound(sound._handle, sound)

    def source_map(
        self,
        observer: Vector,
        band: tuple[float, float],
        zones: Zones | None = None,
        observer_velocity: Vector = (0, 0, 0),
        *,
        copies: int | None = None,
        axis: tuple[Vector, Vector] | None = None,
    ) -> tuple[Array, float]:
        """Each face's share of the mean square pressure that an observer hears in a band, in Hz.

        The shares come from the fields. The number is how far their level is off, in dB."""
        source, weights = self._weighted(zones)
        settings = _c.fwh_settings(
            _c.pointer(weights),
            tuple(observer_velocity),
            start_up=pointer(c_double(0)) if self._start_chosen else None,
            additions=additions((), copies, axis, False, None, None),
        )
        place = _c.observer(b"map", tuple(_c.array("observer", observer, (3,))))
        edges, shares = _c.array("band", band, (2,)), np.zeros(len(source.surface.centres))
        heard = source._handle, source._handle, byref(place), byref(settings), _c.pointer(edges)
        error = _c.create(c_double, "source_map_with_error", *heard, _c.pointer(shares))
        return (shares if self._whole is None else shares[self._faces_of_whole()]), error.value

    def findings(self, zones: Zones | None = None, other: "Source | None" = None) -> Findings:
        """Whether the surface is well placed. `other` is a second surface of the same run.

        Of some zones cut from a source, the zones and faces listed are those of the whole."""
        if other and other._whole:
            raise _c.InputError("the other surface counts with all its zones")
        source, weights = self._weighted(zones)
        start_up = pointer(c_double(0)) if self._start_chosen else None
        chosen = other and other._handle, byref(SETTINGS(_c.pointer(weights), start_up))
        found = _c.create(POINTER(VIEW), "findings_create", source._handle, *chosen)
        try:
            return Findings.from_c(found.contents, len(source.surface.centres))
        finally:
            _c.call("findings_destroy", found)

    def _faces_of_whole(self) -> Array:
        assert self._whole is not None
        whole, weights = self._whole
        return weights[whole.surface.zone] != 0

    def coherence_length(self) -> tuple[Array, Array]:
        """Of a piece of a span: frequencies in Hz, and the length in m at each.

        One that is longer than the piece is extrapolated, and may be infinite."""
        found = _c.create(POINTER(_c.coherence), "coherence_measure", self._handle, c_double(0))
        try:
            table = found.contents
            hz = table.spacing * np.arange(table.bins)
            return hz[hz <= table.fmax], _c.copy(table.length, table.bins)[hz <= table.fmax]
        finally:
            _c.call("coherence_destroy", found)

    def pod(self, variable: str = "p", rank: Rank = "auto", whole_spectrum: bool = False) -> Pod:
        """With `whole_spectrum`, `sigma` has every singular value. "auto" is "energy:0.9999"."""
        return self._analyse(
            "pod", variable, lambda view: Pod(variable, view), truncation(rank), int(whole_spectrum)
        )

    def dmd(
        self,
        variable: str = "p",
        rank: Rank = "auto",
        *,
        delays: int | None = None,
        forward_backward: bool = False,
        amplitudes: Amplitudes = "fitted",
        forecast: float = 0,
        control: TimeTable | None = None,
    ) -> Dmd:
        """By default, rank and delays are those that forecast held-back samples best."""
        settings = _dmd_settings(
            rank, delays, forward_backward, amplitudes, forecast, None, control
        )
        return self._analyse("dmd", variable, lambda view: Dmd(variable, view), settings)

    def spod(
        self, variable: str, frequencies: ArrayLike, resolution: float | None = None, modes: int = 3
    ) -> Spod:
        chosen = _c.array("frequencies", frequencies, (-1,))
        sizes = c_int64(len(chosen)), c_double(resolution or 0), c_int64(modes)
        return self._analyse("spod", variable, Spod, _c.pointer(chosen), *sizes)

    def misfit(self, expansion: Expansion) -> Misfit:
        """How far an expansion of this source lies from it."""
        source = self._holder(expansion.variable)
        view = expansion.to_c(source._number(expansion.variable))
        found, integrals = _c.misfit(), np.zeros((2, len(source.time)))
        results = byref(found), _c.pointer(integrals)
        _c.run("expansion_misfit", source._handle, byref(view), view.variable, *results)
        return Misfit(found.l2_error, found.integral_rmse, integrals)

    def from_pod(self, rank: Rank = "auto") -> "Reduced":
        """Each field's truncated POD."""
        return Reduced(self, 0, _dmd_settings(rank))

    def from_dmd(
        self,
        rank: Rank = "auto",
        *,
        delays: int | None = None,
        forward_backward: bool = False,
        amplitudes: Amplitudes = "fitted",
        forecast: float = 0,
        each_field: bool = False,
        max_rank: int | None = None,
        control: TimeTable | None = None,
    ) -> "Reduced":
        """One DMD of all fields, or one of each, which goes on for `forecast` seconds."""
        settings = _dmd_settings(
            rank, delays, forward_backward, amplitudes, forecast, max_rank, control
        )
        return Reduced(self, 2 if each_field else 1, settings)


class Reduced(Source):
    """A POD or DMD of the fields, with each one's rank, relative L2 error and held-back error."""

    def __init__(self, parent: Source, method: int, settings: Any) -> None:
        handle = _c.create(
            POINTER(_c.reduction), "reduction_create", parent._handle, method, settings
        )
        weakref.finalize(self, _release, "reduction_destroy", handle, parent)
        super().__init__(handle.contents.source)
        self._start_chosen = parent._start_chosen
        reports = {name: handle.contents.field[self._number(name)] for name in self.fields}
        self.rank: dict[str, int] = {name: item.rank for name, item in reports.items()}
        self.l2_error: dict[str, float] = {
            name: item.misfit.l2_error for name, item in reports.items()
        }
        self.held_back_error: dict[str, float] = {
            name: item.held_back_error for name, item in reports.items()
        }


class Model(Source):
    """A model's folder, between two solver times. The solver may still be writing it."""

    def __init__(self, folder: _c.FilePath, start: float = -np.inf, end: float = np.inf) -> None:
        model = _c.create(c_void_p, "model_open", os.fsencode(folder))
        handle = _SOURCE()
        weakref.finalize(self, _close_model, model, handle)
        _c.run("model_source", model, c_double(start), c_double(end), byref(handle))
        super().__init__(handle)
        self._start_chosen = bool(np.isfinite(start))
        self.field_tolerance: float = _c.call("model_field_tolerance", model, returns=c_double)
        self._folder, self._range = os.fsencode(os.path.abspath(folder)), (start, end)
        self.further_fields: tuple[str, ...] = ()
        name, path = create_string_buffer(_c.PATH_SIZE), create_string_buffer(_c.PATH_SIZE)
        while _c.call(
            "further_field", self._folder, len(self.further_fields), name, path, returns=c_int
        ):
            self.further_fields += (name.value.decode(),)

    def _holder(self, variable: str) -> Source:
        found = create_string_buffer(_c.PATH_SIZE)
        _c.call("variable_folder", self._folder, variable.encode(), found)
        return (
            self if found.value == self._folder else Model(os.fsdecode(found.value), *self._range)
        )

"""The far field and its spectra."""
from __future__ import annotations

import os
import warnings
import weakref
from ctypes import POINTER, byref, c_double, c_int64
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Optional, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _c
from ._c import Array
from .time_tables import TimeTable, time_table

Window = Literal["hann", "hamming", "blackman-harris", "flat-top", "rectangular", "openfoam"]
Aircraft = Literal["aeroplane", "helicopter"]
Range = Optional[tuple[float, float]]
"""Observer times in s; None is all after the start-up."""
_WINDOWS = get_args(Window)


def _settings(resolution: float | None, window: Window, overlap: float, times: Range) -> Any:
    if not 0 <= overlap < 1:
        raise _c.InputError(f"the overlap is from 0 to below 1, not {overlap}")
    if times is not None and not times[0] < times[1]:
        raise _c.InputError(f"the spectrum range must rise, and {times} does not")
    kind = _c.choice("window", window, _WINDOWS)
    return _c.spectrum_settings(resolution or 0, kind, 1 - overlap, *(times or (0, 0)))


def _with_axes(settings: Any, polar_axis: ArrayLike, azimuth_axis: ArrayLike) -> Any:
    settings.polar_axis = tuple(_c.array("polar_axis", polar_axis, (3,)))
    settings.azimuth_axis = tuple(_c.array("azimuth_axis", azimuth_axis, (3,)))
    return byref(settings)


def polar_axes(polar_axis: ArrayLike, azimuth_axis: ArrayLike) -> Array:
    """The unit vectors [3, 3] at the azimuths 0 and 90 degrees, and along the polar axis."""
    axes = np.zeros((3, 3))
    settings = _with_axes(_c.spectrum_settings(), polar_axis, azimuth_axis)
    _c.run("polar_axes", settings, _c.pointer(axes))
    return axes


@dataclass(frozen=True)
class Overall:
    """Each observer's OASPL and half its 95% interval, in dB, from a time `counted`, in s. `needed`
    is the time that gives it the wanted interval, and `needed_for_bands` the time that gives that
    to all third octaves within 10 dB of the loudest."""

    level: Array
    error: Array
    counted: Array
    needed: Array
    needed_for_bands: Array


@dataclass(frozen=True)
class FlyOver:
    """For each observer: LAmax and SEL in dB, the highest PNLT in TPNdB and its `time`, and EPNL in
    EPNdB, which is NaN unless the PNLT is 10 dB down at both ends of the signal."""

    la_max: Array
    sel: Array
    pnltm: Array
    epnl: Array
    time: Array


class Sound:
    """What observers hear. Pressures are [observer, time] in Pa, without their mean, and NaN where
    an observer has not yet, or no longer, heard the whole surface. The mean, spectra and levels
    leave out a start-up: they count from the times `counted_from` [observer]."""

    _writer = "sound_write"

    def __init__(self, handle: Any, owner: object = None) -> None:
        """The handle lives as long as `owner`, or without one as long as this object."""
        if owner is None:
            weakref.finalize(self, _c.call, "sound_destroy", handle)
        self._handle, self._owner = handle, owner
        sound = handle.contents
        self._signals = sound.signals[: sound.observers]
        self._first = min(signal.first for signal in self._signals)
        end = max(signal.first + signal.samples for signal in self._signals)
        self.names: list[str] = [signal.observer.name.decode() for signal in self._signals]
        self.step: float = sound.step
        self.fmax: float = sound.fmax
        # Of levels by default, in Pa: 2e-5, or 1e-6 in a liquid.
        self.reference: float = _c.call(
            "reference_pressure", byref(sound.medium), None, returns=c_double
        )
        self.time: Array = sound.start + np.arange(self._first, end) * sound.step
        counted = [part.first - self._first for part in self._counted(None)]
        self.counted_from: Array = self.time[counted]

    def _counted(self, settings: Any) -> list[Any]:
        return [
            _c.create(_c.signal, "sound_counted", self._handle, settings, c_int64(observer))
            for observer in range(len(self.names))
        ]

    def _gather(self, part: str) -> Array:
        if part != "pressure" and self._handle.contents.net_flux_thickness:
            warnings.warn(
                "the model holds spherical waves, so its thickness noise is that of the net mass "
                "flux, and its loading noise the rest. The record has the split at the faces",
                stacklevel=4,
            )
        values = np.full((len(self.names), len(self.time)), np.nan)
        for row, signal in zip(values, self._signals):
            first = signal.first - self._first
            row[first : first + signal.samples] = _c.copy(getattr(signal, part), signal.samples)
        return values

    @cached_property
    def pressure(self) -> Array:
        return self._gather("pressure")

    @cached_property
    def thickness(self) -> Array:
        return self._gather("thickness")

    @cached_property
    def loading(self) -> Array:
        return self._gather("loading")

    def psd(
        self,
        resolution: float | None = None,
        window: Window = "hann",
        overlap: float = 0.5,
        spectrum_range: Range = None,
    ) -> tuple[Array, Array]:
        """Frequencies up to fmax, and Welch's density [observer, frequency] in Pa^2/Hz."""
        settings = byref(_settings(resolution, window, overlap, spectrum_range))
        parts, step = self._counted(settings), c_double(self.step)
        shortest = c_int64(min(part.samples for part in parts))
        length = _c.create(c_int64, "welch_length", settings, shortest, step)
        frequency = np.arange(length.value // 2 + 1) / (length.value * self.step)
        density = np.zeros((len(self.names), len(frequency)))
        for row, signal in zip(density, parts):
            samples = c_int64(signal.samples)
            _c.run("welch", settings, signal.pressure, samples, step, length, _c.pointer(row))
        kept = frequency <= self.fmax * (1 + 1e-9)
        return frequency[kept], density[:, kept]

    def overall(
        self, interval: float = 0.5, spectrum_range: Range = None, reference: float | None = None
    ) -> Overall:
        """The levels, their errors, and the record that they need to be within `interval` dB."""
        settings = _settings(None, "hann", 0.5, spectrum_range)
        settings.interval, settings.reference = interval, reference or 0
        rows = np.zeros((len(self.names), len(_c.overall._fields_)))
        _c.run("sound_overall", self._handle, byref(settings), _c.pointer(rows))
        return Overall(*rows.T)

    def fly_over(
        self, aircraft: Aircraft, folder: _c.FilePath | None = None, spectrum_range: Range = None
    ) -> FlyOver:
        """The levels of `sonopod fwh --fly-over`. With a folder, also its tables."""
        settings = byref(_settings(None, "hann", 0.5, spectrum_range))
        kind = _c.choice("aircraft", aircraft, get_args(Aircraft))
        rows = np.zeros((len(self.names), len(_c.fly_over._fields_)))
        path = None if folder is None else os.fsencode(folder)
        _c.run("sound_fly_over", self._handle, settings, kind, path, _c.pointer(rows))
        return FlyOver(*rows.T)

    def spectrogram(
        self,
        resolution: float | None = None,
        window: Window = "hann",
        overlap: float = 0.5,
        spectrum_range: Range = None,
    ) -> tuple[Array, Array, Array]:
        """The segments' middle times, frequencies up to fmax, and the density [observer, time,
        frequency] in Pa^2/Hz, which is NaN where not heard. By default it includes the start-up."""
        settings = byref(_settings(resolution, window, overlap, spectrum_range))
        handle = _c.create(POINTER(_c.spectrogram), "spectrogram_create", self._handle, settings)
        try:
            view = handle.contents
            density = np.full((view.observers, view.segments, view.bins), np.nan)
            for rows, own in zip(density, view.heard[: view.observers]):
                rows[own.first : own.first + own.count] = _c.copy(own.psd, own.count, view.bins)
            time = view.start + view.step * np.arange(view.segments)
            return time, view.resolution * np.arange(view.bins), density
        finally:
            _c.call("spectrogram_destroy", handle)

    def band_error(self, reference: "Sound") -> float:
        """The worst third-octave difference from another sound at the same observers, in dB."""
        return _c.create(c_double, "sound_band_error", self._handle, reference._handle).value

    def write(
        self,
        folder: _c.FilePath,
        resolution: float | None = None,
        window: Window = "hann",
        overlap: float = 0.5,
        rpm: float = 0,
        blades: int = 0,
        spectrum_range: Range = None,
        reference: float | None = None,
        *,
        centre: ArrayLike | None = None,
        polar_axis: ArrayLike = (0, 0, 1),
        azimuth_axis: ArrayLike = (0, 0, 0),
        interval: float = 0.5,
        step: float | None = None,
        rpm_table: TimeTable | None = None,
        spectrogram: bool = False,
    ) -> None:
        """The tables of `sonopod fwh`: pressures, spectra, third octaves, levels and harmonics,
        with their errors. Distances and angles are from `centre`, or else the surface's middle.
        `step` is a finer one for the signals, in s."""
        settings = _settings(resolution, window, overlap, spectrum_range)
        settings.rpm, settings.blades, settings.reference = rpm, blades, reference or 0
        point = None if centre is None else _c.array("centre", centre, (3,))
        settings.signal_step = step or 0
        settings.centre = None if point is None else _c.pointer(point)
        settings.interval, settings.spectrogram = interval, spectrogram
        settings.rpm_table = time_table("rpm_table", rpm_table)
        _c.run(
            self._writer,
            self._handle,
            _with_axes(settings, polar_axis, azimuth_axis),
            os.fsencode(folder),
        )


class ObserversSkipped(_c.InputError):
    """Some observers are too near the surface. `reasons` names them; `sound` is the others'."""

    def __init__(self, reasons: list[str], sound: Sound) -> None:
        super().__init__("\n".join([*reasons, "This exception's `sound` has the other observers."]))
        self.reasons, self.sound = reasons, sound

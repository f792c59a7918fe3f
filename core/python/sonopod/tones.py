"""Tones in the tables of `sonopod fwh`."""
from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ._c import Array
from .tables import level_unit, read_columns, read_summary

PROMINENCE, RANGE, NEIGHBOURS = 10.0, 40.0, 12
PROMISED_RANGE = 60.0  # dB; a fainter peak may be the model's own error
THIRD_OCTAVE = 10**0.1
NOMINAL = 1, 1.25, 1.6, 2, 2.5, 3.15, 4, 5, 6.3, 8


@dataclass(frozen=True, eq=False)
class Feature:
    """A tone or a band, and its level at each observer."""

    frequency: float
    band: tuple[float, float]
    levels: Array
    is_tone: bool = True
    in_doubt: bool = False

    @property
    def name(self) -> str:
        if self.is_tone:
            return np.format_float_positional(self.frequency, 4, False, False, "-") + " Hz"
        decade, number = divmod(round(10 * np.log10(self.frequency)), 10)
        return f"{NOMINAL[number] * 10.0**decade:g} Hz third octave"


def decibels(power: Array) -> Array:
    return 10 * np.log10(np.maximum(power, 1e-30))


def _rows(path: Path, leading: int = 1) -> tuple[Array, Array]:
    """The first column, and those of the observers as [row, observer]."""
    first, others = read_columns(path)
    return first, np.array(list(others.values())[leading - 1 :]).T


class Spectra:
    """Those of a result folder, as [frequency, observer]."""

    def __init__(self, folder: Path) -> None:
        self.hz, self.narrowband = _rows(folder / "spl.csv")
        self.resolution = read_summary(folder)["resolution (Hz)"]
        value, unit = level_unit(folder).split()[-2:]
        reference = float(value) * (1e-6 if unit == "uPa" else 1)
        self.power = _rows(folder / "psd.csv")[1][: len(self.hz)] * self.resolution / reference**2
        # A window's main lobe reaches a little farther than its noise bandwidth, in bins.
        top = np.unravel_index(self.power.argmax(), self.power.shape)
        bandwidth = 10 ** ((self.narrowband[top] - decibels(self.power[top])) / 10)
        self.lobe = int(np.clip(np.ceil(bandwidth + 0.4), 2, 5))
        self.bands = _rows(folder / "third_octaves.csv")
        self.harmonics: list[Feature] = []
        if (folder / "harmonics.csv").exists():
            hz, levels = _rows(folder / "harmonics.csv", 3)
            self.harmonics = [
                Feature(at, (at - hz[0] / 2, at + hz[0] / 2), row) for at, row in zip(hz, levels)
            ]

    def _tone(self, peak: int, power: Array) -> Feature:
        """A lobe holds all of a tone's power, wherever that lies between the bins."""
        lobe = slice(max(peak - self.lobe, 1), peak + self.lobe + 1)
        hz, half = self.hz[lobe], self.resolution / 2
        middle = float(np.average(hz, weights=power[lobe]))
        return Feature(middle, (hz[0] - half, hz[-1] + half), decibels(self.power[lobe].sum(0)))

    def _stands_out(self, peak: int, power: Array) -> bool:
        """Above the spectrum on each side, so that a slope, a cut-off or a drift is no tone."""
        low, high = peak - self.lobe, peak + self.lobe + 1
        if low < 2:
            return False
        sides = power[max(low - NEIGHBOURS, 1) : low], power[high : high + NEIGHBOURS]
        floors = [np.median(side) for side in sides if len(side)]
        highest = power[peak] == power[low:high].max()
        return bool(highest and power[peak] > 10 ** (PROMINENCE / 10) * max(floors))

    def tones(self, most: int) -> list[Feature]:
        """The loudest, by their mean square over the observers: peaks, and shaft harmonics."""
        power = self.power.mean(1)
        tops = np.flatnonzero(power[1:] > power[:-1]) + 1
        tops = tops[power[tops] > power.max() * 10 ** (-RANGE / 10)]
        found = [self._tone(peak, power) for peak in tops if self._stands_out(peak, power)]
        found = [tone for tone in found if not self._harmonic(tone.frequency, self.resolution / 2)]
        found = sorted(found + self.harmonics, key=_mean_level, reverse=True)[:most]
        return [tone for tone in found if _mean_level(tone) > _mean_level(found[0]) - RANGE]

    def loudest_bands(self, most: int) -> list[Feature]:
        """Third octaves that are an octave or more apart."""
        chosen: list[Feature] = []
        edge = THIRD_OCTAVE**0.5
        bands = [
            Feature(hz, (hz / edge, hz * edge), levels, False)
            for hz, levels in zip(*self.bands)
            if hz > 0
        ]
        for band in sorted(bands, key=_mean_level, reverse=True):
            if all(abs(np.log2(band.frequency / other.frequency)) > 0.9 for other in chosen):
                chosen.append(band)
        return chosen[:most]

    def _harmonic(self, frequency: float, reach: float) -> Feature | None:
        near = min(self.harmonics, key=lambda one: abs(one.frequency - frequency), default=None)
        return near if near and abs(near.frequency - frequency) <= reach else None

    def tone_near(self, frequency: float, observer: int, share: float) -> Feature | None:
        """The shaft harmonic within this share of a frequency, or else the highest peak."""
        if harmonic := self._harmonic(frequency, share * frequency):
            return harmonic
        power = self.power[:, observer]
        near = np.flatnonzero(abs(self.hz - frequency) <= max(share * frequency, self.resolution))
        near = near[power[near] > power.max() * 10 ** (-PROMISED_RANGE / 10)]
        peaks = [peak for peak in near if self._stands_out(peak, power)]
        return self._tone(max(peaks, key=lambda peak: power[peak]), power) if peaks else None


def _mean_level(feature: Feature) -> float:
    return float(decibels(np.mean(10 ** (feature.levels / 10))))

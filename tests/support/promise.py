"""The far-field promise as a measure."""
from dataclasses import dataclass

import numpy as np
import scipy.signal
import scipy.special

from support.reference import Reference

SEGMENT = 1024  # record samples per Welch segment


@dataclass
class Errors:
    band: float  # worst third octave, dB
    quarter: float  # the same in the worst quarter of the record
    residual: float  # worst level of the difference over the level of the signal, dB
    narrowband: float  # share of bins within 0.5 dB

    def hold(self, tolerance=0.1):
        levels = self.band <= tolerance and self.quarter <= 5 * tolerance
        return levels and self.residual <= -15 and self.narrowband >= 0.98


def band_powers(signals, step, record_step, fmax):
    """[signal, band] for the third octaves that four bins of a segment lie below."""
    edges = 1000 * 2 ** ((np.arange(-60, 60) + 0.5) / 3)
    edges = np.append(edges[(edges * SEGMENT * record_step > 4) & (edges < 0.98 * fmax)], fmax)
    powers = []
    for signal in signals:
        size = min(len(signal), round(SEGMENT * record_step / step))
        hz, psd = scipy.signal.welch(
            signal,
            fs=1 / step,
            window=("kaiser", 12),
            nperseg=size,
            noverlap=3 * size // 4,
            nfft=8 * size,
        )
        powers.append(np.bincount(np.digitize(hz, edges), psd * hz[1], len(edges) + 1)[1:-1])
    return np.array(powers)


def promised(powers):
    """Bands within 60 dB of the loudest, in directions within 20 dB of the band's mean."""
    typical = powers.mean(axis=0)
    return (typical >= typical.max() / 1e6) & (powers >= typical / 100)


def compare(got, want, step, record_step, fmax):
    """Two lists of signals, from which the spreading with distance has been taken out."""

    def decibels(ours, theirs):
        ours, theirs = (band_powers(x, step, record_step, fmax) for x in (ours, theirs))
        return 10 * np.log10(ours[promised(theirs)] / theirs[promised(theirs)])

    def quarter(signals, i):
        return [x[i * len(x) // 4 : (i + 1) * len(x) // 4] for x in signals]

    shortest = min(len(x) for x in want)
    hz = np.fft.rfftfreq(shortest, step)
    ours, theirs = (
        scipy.signal.periodogram([x[:shortest] for x in signals], window="hann")[1][
            :, 3 : np.sum(hz <= fmax)
        ]
        for signals in (got, want)
    )
    return Errors(
        band=np.abs(decibels(got, want)).max(),
        quarter=max(np.abs(decibels(quarter(got, i), quarter(want, i))).max() for i in range(4)),
        residual=decibels([g - w for g, w in zip(got, want)], want).max(),
        narrowband=np.mean(np.abs(10 * np.log10(ours / theirs))[promised(theirs)] <= 0.5),
    )


def against_record(record, observers, time, pressures, fmax=None, zone_weights=None):
    """Pressures [observer, time] against the reference's from the uncompressed record."""
    reference, step, fmax = (
        Reference(record, zone_weights),
        time[1] - time[0],
        fmax or 0.4 / record.step,
    )
    got, want = [], []
    for observer, pressure in zip(observers, pressures, strict=True):
        exact = reference.pressure(
            observer, time, lambda hz: scipy.special.erfc((hz * step - 0.46) / 0.012) / 2
        )
        both = np.isfinite(exact + pressure)
        assert both.sum() >= 0.9 * np.isfinite(exact).sum(), "the signal is too short"
        distance = np.linalg.norm(observer - record.middle)
        got.append(distance * pressure[both])
        want.append(distance * exact[both])
    return compare(got, want, step, record.step, fmax)


def waveform_error(got, want):
    """Relative L2 error over the samples that `got` has, means aside."""
    got, want = (x[np.isfinite(got)] - x[np.isfinite(got)].mean() for x in (got, want))
    return np.linalg.norm(got - want) / np.linalg.norm(want)

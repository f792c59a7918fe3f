"""The far-field promise of docs/method.md as a measure. It shares no estimator with the encoder."""
from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.signal

from support.reference import Reference

WINDOW = "blackmanharris"  # its side lobes, 92 dB down, leave room for the promise's 60 dB
MAIN_LOBE = 4  # that window's half-width, in cycles per signal
LONGEST_PERIOD = 400  # record steps: down to here, bands count even if the signal is too short


@dataclass
class Errors:
    band: float  # worst third octave, dB
    quarter: float  # the same in the worst quarter of the record
    residual: float  # worst level of the difference over the level of the signal, dB
    narrowband: float  # share of bins within 0.5 dB

    def hold(self, tolerance=0.1):
        levels = self.band <= tolerance and self.quarter <= 5 * tolerance
        return levels and self.residual <= -15 and self.narrowband >= 0.98


def band_powers(signals, step, edges):
    """[signal, band], from one spectrum of each whole signal, interpolated between its bins."""
    powers = []
    for signal in signals:
        hz, psd = scipy.signal.periodogram(signal, 1 / step, WINDOW, nfft=16 * len(signal))
        powers.append(np.bincount(np.digitize(hz, edges), psd * hz[1], len(edges) + 1)[1:-1])
    return np.array(powers)


def third_octave_edges(lowest, fmax):
    """IEC 61260-1, base ten, in Hz. The last band ends at fmax."""
    edges = 10 ** ((np.arange(-60, 80) + 0.5) / 10)
    return np.append(edges[(edges > lowest) & (edges < fmax)], fmax)


def promised(powers, resolved=slice(None)):
    """Bands within 60 dB of the loudest, in directions within 20 dB of the band's mean."""
    typical = powers.mean(axis=0)
    return (typical >= typical[resolved].max() / 1e6) & (powers >= typical / 100)


def compare(got, want, step, record_step, fmax):
    """Two lists of signals, from which the spreading with distance has been taken out."""
    resolution = MAIN_LOBE / (step * max(map(len, want)))
    edges = third_octave_edges(min(resolution, 1 / (LONGEST_PERIOD * record_step)), fmax)

    def decibels(ours, theirs):
        # What is left of the mean must not count as the loudest band, and so excuse the others.
        resolved = edges[1:] >= min(MAIN_LOBE / (step * min(map(len, theirs))), fmax)
        ours, theirs = (band_powers(x, step, edges) for x in (ours, theirs))
        counted = promised(theirs, resolved)
        return 10 * np.log10(ours[counted] / theirs[counted])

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


def level_errors(got, want, spans, fmax, lowest=0):
    """Errors in dB of the promised bands, down to one cycle in a span or to `lowest` Hz. Each sound
    is its times and its pressures [observer, time], at any rate; `spans` [observer, 2] are the
    times to analyse."""
    edges = third_octave_edges(min(max(1 / np.diff(spans).min(), lowest), fmax / 2), fmax)

    def powers(time, pressures):
        step, cosines = np.ptp(time) / (len(time) - 1), [0.35875, -0.48829, 0.14128, -0.01168]
        for pressure, (start, end) in zip(pressures, spans):
            kept = (time >= start) & (time <= end) & np.isfinite(pressure)
            turn = 2 * np.pi * (time[kept] - start) / (end - start)
            window = np.cos(np.outer(turn, np.arange(4))) @ cosines
            signal = window * (pressure[kept] - np.average(pressure[kept], weights=window))
            length = scipy.fft.next_fast_len(16 * len(signal) + 512, real=True)
            density = np.abs(scipy.fft.rfft(signal, length)) ** 2 * step / length
            upper = (np.arange(len(density)) + 0.5) / (length * step)
            above = np.cumsum(density[::-1])[::-1] - density
            yield -np.diff(np.interp(edges, upper, above))

    ours, theirs = np.array([*powers(*got)]), np.array([*powers(*want)])
    counted = promised(theirs)
    return np.abs(10 * np.log10(ours[counted] / theirs[counted]))


def against_record(record, observers, time, pressures, fmax=None, zone_weights=None):
    """Pressures [observer, time] against the reference's from the uncompressed record."""
    reference, step, fmax = (
        Reference(record, zone_weights),
        time[1] - time[0],
        fmax or 0.4 / record.step,
    )

    def against_aliasing(hz):
        """1 to well above fmax, and 0 from the Nyquist frequency of `time`."""
        fall = np.interp(hz, [(fmax + 0.5 / step) / 2, 0.5 / step], [0, np.pi / 2])
        return np.cos(fall) ** 2

    got, want = [], []
    for observer, pressure in zip(observers, pressures, strict=True):
        exact = reference.pressure(observer, time, against_aliasing)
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

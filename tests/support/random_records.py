"""Seeded records of exact sources, each with its shape, spectrum, history, wind and settings."""
from dataclasses import dataclass

import numpy as np
import scipy.signal

from support import records

MARGIN = 200  # samples that are cut off each end of the periodic fields


@dataclass
class Case:
    name: str
    record: records.Record
    fmax: float
    nearest: float


def surface_of(shape):
    """With its radius about the z axis, and half its length."""
    if shape == "sphere":
        return records.sphere(0.15, 13), 0.15, 0.15
    radius, half = dict(squat=(0.15, 0.15), slender=(0.07, 0.3), flat=(0.22, 0.06))[shape]
    return records.cylinder(radius, 2 * half, 0.027), radius, half


def ring(count, radius):
    angle = 2 * np.pi * np.arange(count) / count
    return angle, radius * np.c_[np.cos(angle), np.sin(angle), 0 * angle]


def sources_of(kind, rng, noise, cycles, size, step):
    """Places [source, 3], and the spectra [source, bin] of their volume fluxes."""
    inside = rng.uniform(-0.45, 0.45, (3, 3)) * size
    axes = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    if kind == "monopoles":
        return inside, np.array([noise() for _ in inside])
    if kind == "quadrupole":
        corners = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
        return inside[0] + 0.006 * corners @ axes[:2], np.outer(corners.prod(1), noise())
    if kind == "packet":
        z = np.linspace(-0.7, 0.7, 14)
        delays = z * size[2] / (rng.uniform(0.6, 1.1) * records.C0 * step)
        shape = np.exp(-4 * z[:, None] ** 2 - 2j * np.pi * np.outer(delays, cycles))
        return np.outer(z * size[2], [0, 0, 1]), shape * noise()
    angle, places = ring(6, 0.55 * size[0])
    if kind == "spinning":
        return places, np.outer(np.exp(-2j * angle), noise())
    fluxes, first = np.array([0.03 * noise() for _ in angle]), len(cycles) // rng.integers(15, 50)
    for order in range(1, 8):
        fluxes[:, order * first] += len(cycles) ** 0.5 * np.exp(-2j * order * angle) / order**2
    return places, fluxes


def random_case(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice(["sphere", "squat", "slender", "flat"])
    kind = rng.choice(["monopoles", "quadrupole", "packet", "spinning", "tones"])
    history = rng.choice(["steady", "growing", "fading", "burst"])
    step, thinning = rng.choice([1e-4, 2e-4, 5e-4]), rng.choice([1, 1, 2, 4])
    samples = int(rng.uniform(300 * thinning, 2400))
    mach = rng.choice([(0, 0, 0), (0, 0, 0), (0, 0, 0.2), (0.3, 0.1, 0)])
    surface, radius, half = surface_of(shape)

    length = samples + 2 * MARGIN
    cycles, share = np.fft.rfftfreq(length), (np.arange(length) - MARGIN) / samples
    ratio = cycles / rng.choice([0.005, 0.02, 0.08])
    level = ratio**2 / (1 + ratio ** rng.choice([3, 4, 6])) * np.exp(-((cycles / 0.33) ** 8))

    def noise():
        return level * (rng.normal(size=(len(cycles), 2)) @ [1, 1j])

    places, fluxes = sources_of(kind, rng, noise, cycles, np.array([radius, radius, half]), step)
    envelope = scipy.signal.windows.tukey(length, MARGIN / length) * dict(
        steady=1,
        growing=0.05 + np.clip(share, 0, 1) ** 2,
        fading=np.exp(-2.5 * share),
        burst=0.1 + np.exp(-(((share - 0.4) / 0.08) ** 2)),
    ).get(history)
    fluxes = np.fft.rfft(np.fft.irfft(fluxes, length) * envelope) * (cycles < 0.48)
    p, u = records.flux_fields(surface["centres"], places, fluxes, length, step, mach)
    p, u = (field[MARGIN:-MARGIN] * 20 / p.std() for field in (p, u))

    record = records.acoustic_record(np.arange(samples) * step, surface, p, u, records.C0 * mach)
    nearest = rng.choice([0.3, 0.3, 0.6, 2]) * record.radius
    return Case(f"{history} {kind} in a {shape} surface", record, 0.4 / step / thinning, nearest)

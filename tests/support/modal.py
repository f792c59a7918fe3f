"""Records of known waves, and NumPy references for the decompositions."""
import h5py
import numpy as np

from .records import acoustic_record, cylinder

STEP = 1e-4
# Frequency in Hz, growth rate in 1/s, amplitude in Pa.
WAVES = [(310.0, -20.0, 3.0), (742.5, -55.0, 2.0), (1480.0, 6.0, 0.4)]


def wave_pressure(centres, time, waves=WAVES, standing=False, rate=False):
    """p' [time, face] of waves that travel around the z axis or stand; or its time derivative."""
    angle, total = np.arctan2(centres[:, 1], centres[:, 0]), 0
    for order, (frequency, growth, amplitude) in enumerate(waves, 1):
        shape = np.exp(-1j * order * (angle + 9 * centres[:, 2]))
        exponent = growth + 2j * np.pi * frequency
        history = amplitude * np.exp(exponent * time + 1j * order) * (exponent if rate else 1)
        total = total + np.outer(history, shape.real if standing else shape).real
    return total


def wave_record(samples=600, noise=0.0, **kind):
    surface, time = cylinder(spacing=0.04), STEP * np.arange(samples)
    p = wave_pressure(surface["centres"], time, **kind)
    p += noise * np.random.default_rng(1).normal(size=p.shape)
    return acoustic_record(time, surface, p, p[..., None] * [0.002, -0.001, 0.003], (5.0, 0, 0))


def weighted(record, values):
    """The mean-free snapshot matrix [time, row], each face times the root of its area."""
    root = np.linalg.norm(record.areas, axis=1) ** 0.5
    values = (values - values.mean(axis=0)).reshape(len(values), len(root), -1)
    return (values * root[:, None]).reshape(len(values), -1)


def singular_values(record, values):
    return np.linalg.svd(weighted(record, values), compute_uv=False)


def datasets(path):
    with h5py.File(path) as file:
        return {name: item[()] for name, item in file.items() if isinstance(item, h5py.Dataset)}


def relative_error(got, want):
    return np.linalg.norm(got - want) / np.linalg.norm(want - want.mean(axis=0))

"""Time, memory and accuracy of the recorder on very long and very large records.

Usage: scale.py FOLDER. Sizes that would not fit in memory are left out.
"""
import multiprocessing
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import sonopod
from measuring import report

SIZES = [(64, 250_000), (64, 1_000_000), (31_250, 1300), (125_000, 1300), (500_000, 1300)]
FACE_BYTES = 40_000  # with room to spare
STEP, C0, RHO0, TONES = 1e-4, 343.0, 1.2, 8


def waves(centres):
    """Amplitudes [2 TONES, face, (p, U)] of monopoles off the middle, and their frequencies."""
    rng = np.random.default_rng(0)
    omega = 2 * np.pi * np.geomspace(97, 3500, TONES)
    amplitudes = np.empty((2 * TONES, len(centres), 4), "f4")
    for i, k in enumerate(omega / C0):
        offset = centres - 0.03 * rng.normal(size=3)
        r = np.linalg.norm(offset, axis=1, keepdims=True)
        p = np.exp(-1j * k * r) / r
        both = np.hstack([p, p * (1 - 1j / (k * r)) * offset / (r * RHO0 * C0)])
        amplitudes[i], amplitudes[TONES + i] = both.real, -both.imag
    return amplitudes, omega


def sample(amplitudes, omega, t):
    phases = np.r_[np.cos(omega * t), np.sin(omega * t)].astype("f4")
    return np.tensordot(phases, amplitudes, 1).astype("f8")


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def record(folder, faces, samples):
    index = np.arange(faces) + 0.5
    z, angle = 2 * index / faces - 1, index * np.pi * (3 - 5**0.5)
    normals = np.c_[np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z]
    surface = sonopod.Surface(0.2 * normals, normals * 4 * np.pi * 0.2**2 / faces)
    amplitudes, omega = waves(surface.centres)
    sonopod.set_threads(1)
    shutil.rmtree(folder, ignore_errors=True)
    before, seconds = peak_megabytes(), 0.0
    with sonopod.Recorder(folder, surface, sonopod.Medium(C0, RHO0, 0), STEP) as recorder:
        for n in range(samples):
            values = sample(amplitudes, omega, n * STEP)
            p, U = values[:, 0].copy(), values[:, 1:].copy()
            start = time.process_time()
            recorder.push(n * STEP, p, U)
            seconds += time.process_time() - start
        memory = peak_megabytes() - before
    errors, count = [], min(samples // 2, 10_000, 20_000_000 // faces)
    for first in 0, samples - count:
        model = sonopod.Model(folder, start=first * STEP, end=(first + count - 1) * STEP)
        exact = np.array([sample(amplitudes, omega, t)[:, 0] for t in model.time])
        errors.append(np.linalg.norm(model.reconstruct("p") - exact) / np.linalg.norm(exact))
    checked = subprocess.check_output(["sonopod", "check", folder], text=True)
    cost = f"{1e9 * seconds / (faces * samples):.0f}", f"{memory:,.0f}"
    accuracy = "{:.2%}, {:.2%}".format(*errors), re.search(r"\S+ dB", checked)[0]
    return f"{faces:,}", f"{samples:,}", *cost, *accuracy


def main(folder):
    """Each size runs in a process of its own, so that the peak memory is its own too."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    sizes = [(folder / "model", *size) for size in SIZES if size[0] * FACE_BYTES < memory]
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        rows = pool.starmap(record, sizes, chunksize=1)
    header = "Faces", "Samples", "ns", "Peak MB", "Error of p, first and last part", "Proof"
    report(folder, "scale", header, rows)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)

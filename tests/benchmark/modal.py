"""POD to 200 modes plus DMD: sonopod from a model, against NumPy's method of snapshots.

Usage: modal.py FOLDER [FACES SAMPLES]. Needs `sonopod` on the PATH and 1 GB in FOLDER.
Both run on one thread, as processes of their own; times are CPU seconds.
"""
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
from measuring import measure

MODES, STEP, C0 = 200, 1e-5, 343.0


def write_record(path, faces, samples, waves=3000):
    """Pressure on a sphere: blade tones, and eddies whose strength falls with their wavenumber."""
    rng, index = np.random.default_rng(0), np.arange(faces) + 0.5
    z, angle = 2 * index / faces - 1, index * np.pi * (3 - 5**0.5)
    normals = np.c_[np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z]
    size = 2 * 30 ** rng.random(waves)
    wavevectors = rng.normal(size=(waves, 3)) * size[:, None] / 3**0.5
    omega, strength = 600 * size * rng.normal(1, 0.3, waves), size**-0.8
    omega[:10], strength[:10] = 2 * np.pi * 200 * np.arange(1, 11), 20 / np.arange(1, 11)
    shapes = np.exp(1j * (wavevectors @ normals.T).astype("f4"))
    with h5py.File(path, "w") as file:
        file.attrs.update(c0=C0, rho0=1.2, p0=0.0, solid=1)
        file["time"], file["centres"] = STEP * np.arange(samples), 0.2 * normals
        file["areas"] = normals * 4 * np.pi * 0.2**2 / faces
        p, phase = file.create_dataset("p", (samples, faces), "f4"), 7 * rng.random(waves)
        for first in range(0, samples, 512):
            time = STEP * np.arange(first, min(first + 512, samples))
            history = strength * np.exp(1j * (np.outer(time, omega) + phase))
            p[first : first + 512] = (history.astype("c8") @ shapes).real


def method_of_snapshots(path, result):
    with h5py.File(path) as file:
        x = file["p"].astype("f8")[:]
        x -= x.mean(axis=0)
        x *= np.linalg.norm(file["areas"][:], axis=1) ** 0.5
    squares, vectors = np.linalg.eigh(x @ x.T)
    sigma, vectors = squares[: -MODES - 1 : -1] ** 0.5, vectors[:, : -MODES - 1 : -1]
    modes, coefficients = x.T @ (vectors / sigma), vectors * sigma
    values, mixes = np.linalg.eig(np.linalg.lstsq(coefficients[:-1], coefficients[1:], None)[0].T)
    np.savez(result, sigma=sigma, values=values, first_modes=(modes @ mixes)[:, :20])


def main(folder, faces=20000, samples=6755):
    record, model = folder / "record.h5", folder / "model"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(model, ignore_errors=True)
    measure(sys.executable, __file__, "--record", record, faces, samples)
    measure("sonopod", "compress", record, "-o", model)
    options = model, "--rank", MODES, "--modes", 20, "--threads", 1, "-o", folder
    runs = {name: measure("sonopod", name, *options)[1:] for name in ("pod", "dmd")}
    runs["both"] = runs["pod"][0] + runs["dmd"][0], max(runs["pod"][1], runs["dmd"][1])
    runs["NumPy"] = measure(sys.executable, __file__, "--numpy", record, folder / "numpy.npz")[1:]
    for name, (seconds, megabytes) in runs.items():
        print(f"{name:6} {seconds:6.1f} s {megabytes:6.0f} MB")
    print("shares {:8.3f} {:9.3f}".format(*np.divide(runs["both"], runs["NumPy"])))
    ours = np.loadtxt(folder / "singular_values.csv", delimiter=",", skiprows=1, usecols=1)
    print(f"sigma differs by {abs(ours / np.load(folder / 'numpy.npz')['sigma'] - 1).max():.1e}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--record":
        write_record(sys.argv[2], *map(int, sys.argv[3:]))
    elif sys.argv[1] == "--numpy":
        method_of_snapshots(*sys.argv[2:])
    else:
        main(Path(sys.argv[1]), *map(int, sys.argv[2:]))

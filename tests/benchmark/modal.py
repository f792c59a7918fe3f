"""`pod`, `dmd`, `spod` and `reconstruct` from a model, against NumPy's method of snapshots.

Usage: modal.py FOLDER [FACES SAMPLES]. Needs `sonopod` on the PATH and 2 GB in FOLDER.
Each runs as a process of its own, output included.
"""
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
from measuring import measure, number, report

MODES, STEP, C0 = 200, 1e-5, 343.0
SIZES = [(2000, 1000), (20000, 6755)]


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


def time_command(folder, *call):
    """The best of a few runs on one thread and on two; a long one is not repeated."""
    output = folder / ("out/fields.h5" if call[0] == "reconstruct" else "out")
    costs = [], []
    while len(costs[0]) < 5 and sum(cost.wall for cost in costs[0]) < 2:
        for threads in 1, 2:
            shutil.rmtree(folder / "out", ignore_errors=True)
            options = folder / "model", "--threads", threads, "-o", output
            costs[threads - 1].append(measure("sonopod", *call, *options))
    return min(costs[0]), min(costs[1])


def compare(folder, faces, samples):
    record, size = folder / "record.h5", f"{faces:,} × {samples:,}"
    shutil.rmtree(folder / "model", ignore_errors=True)
    measure(sys.executable, __file__, "--record", record, faces, samples)
    measure("sonopod", "compress", record, "-o", folder / "model")
    calls = [("reconstruct",), ("spod", "--frequencies", "200,400")]
    calls += [
        (name, "--rank", rank, "--modes", 20) for rank in (20, MODES) for name in ("dmd", "pod")
    ]
    costs = [time_command(folder, *call) for call in calls]
    for call, (one, two) in zip(calls, costs):
        name = f"`{' '.join(map(str, call[:3]))}`"
        yield size, name, number(one.cpu), number(one.memory), number(one.wall / two.wall)
    peer = measure(sys.executable, __file__, "--numpy", record, folder / "numpy.npz")
    yield size, f"NumPy: POD and DMD of rank {MODES}", number(peer.cpu), number(peer.memory), ""
    dmd, pod = (one for one, _ in costs[-2:])
    shares = (dmd.cpu + pod.cpu) / peer.cpu, max(dmd.memory, pod.memory) / peer.memory
    yield size, "The two commands' share of that", *(f"{share:.1%}" for share in shares), ""
    ours = np.loadtxt(folder / "out/singular_values.csv", delimiter=",", skiprows=1, usecols=1)
    sigma = np.load(folder / "numpy.npz")["sigma"]
    error = abs(ours / sigma - 1)[sigma > 0.01 * sigma[0]].max()
    print(f"{size}: the singular values above 1% of the first differ by {error:.2%}", flush=True)


def main(folder, *size):
    folder.mkdir(parents=True, exist_ok=True)
    rows = [row for each in ([size] if size else SIZES) for row in compare(folder, *each)]
    header = "Faces × samples", "Work", "CPU s", "Peak MB", "Two threads over one"
    report(folder, "modal", header, rows)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--record":
        write_record(sys.argv[2], *map(int, sys.argv[3:]))
    elif sys.argv[1] == "--numpy":
        method_of_snapshots(*sys.argv[2:])
    else:
        main(Path(sys.argv[1]), *map(int, sys.argv[2:]))

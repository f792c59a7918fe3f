"""Whole `sonopod fwh` commands, output included, beside a plain scalar loop.

Usage: fwh.py FOLDER [RECORD.h5]. Needs `sonopod` and `cc` on the PATH. Without a record, it
makes a broadband one. Each figure is the best of five runs.
"""
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
from measuring import measure

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import records  # noqa: E402


def timed(*command):
    """Wall and CPU seconds, and peak memory in MB."""
    return np.min([measure(*command) for _ in range(5)], axis=0)


def write_fixed(folder):
    records.broadband(samples=1536, spacing=0.0105, step=4e-5).save(folder / "fixed.h5")


def write_rotor(folder):
    """Two blades of 2,400 faces in all, with a tip Mach number of 0.6."""
    span = np.linspace(-0.3, 0.3, 400)
    rotor = records.rotating_forces(
        np.outer(span, [1, 0, 0]), np.outer(span**2, [0, 0, -1]), 686, np.arange(1536) * 4e-5
    )
    rotor.p += np.random.default_rng(0).normal(size=rotor.p.shape)
    rotor.save(folder / "rotating.h5")


def main(folder, record=None):
    folder.mkdir(parents=True, exist_ok=True)
    # In processes of their own, or their memory would count towards the commands'.
    for kind in ["--rotor"] + ["--fixed"] * (record is None):
        subprocess.run([sys.executable, __file__, kind, folder], check=True)
    record, rotating = record or folder / "fixed.h5", folder / "rotating.h5"
    models = {"full": [], "quarter": ["--fmax", "2500", "--fields", "none"]}
    for name, options in models.items():
        shutil.rmtree(folder / name, ignore_errors=True)
        subprocess.run(["sonopod", "compress", record, "-o", folder / name, *options], check=True)
    source = Path(__file__).with_name("scalar_fwh.c")
    subprocess.run(["cc", "-O2", source, "-lm", "-o", folder / "scalar"], check=True)
    print(f"Scalar loop: {float(subprocess.check_output([folder / 'scalar'])):.3g} ns\n")
    print(f"{'':28}observers  wall s   CPU s      ns      MB  2 threads")
    for title, path, original, counts in [
        ("record", record, record, (1, 64, 256, 1000)),
        ("model", folder / "full", record, (1, 256)),
        ("model to 2.5 kHz", folder / "quarter", record, (1, 1000)),
        ("record, rotating", rotating, rotating, (1, 16, 64)),
    ]:
        with h5py.File(original) as file:
            size = file["p"].size
        for count in counts:
            call = (
                "sonopod",
                "fwh",
                path,
                "--sphere",
                f"10,{count}",
                "-o",
                folder / "sound",
                "--threads",
            )
            (wall, cpu, memory), two = timed(*call, 1), timed(*call, 2)[0]
            print(
                f"{title:28}{count:9}{wall:8.3f}{cpu:8.3f}{1e9 * cpu / size / count:8.3g}"
                f"{memory:8.0f}{wall / two:10.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    writers = {"--fixed": write_fixed, "--rotor": write_rotor}
    if sys.argv[1] in writers:
        writers[sys.argv[1]](Path(sys.argv[2]))
    else:
        main(*map(Path, sys.argv[1:]))

"""Writes the synthetic records that the other benchmarks read.

Usage: inputs.py FOLDER
"""
import sys
from pathlib import Path

import numpy as np

from support import records


def rotating():
    """Two blades of 2,400 faces in all, with a tip Mach number of 0.6."""
    span = np.linspace(-0.3, 0.3, 400)
    rotor = records.rotating_forces(
        np.outer(span, [1, 0, 0]), np.outer(span**2, [0, 0, -1]), 686, np.arange(1536) * 4e-5
    )
    rotor.p += np.random.default_rng(0).normal(size=rotor.p.shape)
    return rotor


RECORDS = {
    "small": lambda: records.broadband(samples=400, spacing=0.04, step=1e-4),
    "long": lambda: records.broadband(samples=20000, spacing=0.08, step=2e-4),
    "large": lambda: records.broadband(samples=2048, spacing=0.012, step=5e-5),
    "rotating": rotating,
}


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in RECORDS.items():
        make().save(folder / f"{name}.h5")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)

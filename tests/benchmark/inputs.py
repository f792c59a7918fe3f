"""Writes the synthetic records that the other benchmarks read.

Usage: inputs.py FOLDER
"""
import sys
from pathlib import Path

from support import records


RECORDS = {
    "small": lambda: records.broadband(samples=400, spacing=0.04, step=1e-4),
    "long": lambda: records.broadband(samples=20000, spacing=0.08, step=2e-4),
    "large": lambda: records.broadband(samples=2048, spacing=0.012, step=5e-5),
}


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in RECORDS.items():
        make().save(folder / f"{name}.h5")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)

"""The records behind the models in tests/fixtures.

`python3 -m support.stored_models FOLDER` writes their models in the present format. Do that once
for a new version; a released version's models never change.
"""
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from support import records
from support.command import sonopod
from support.moving import porous_record, wobbling

POLE = records.Multipole()


def tone():
    return POLE.record(records.sphere(rings=6), 12, 900)


def noise():
    rng, surface = np.random.default_rng(1), records.sphere(0.1, rings=3)
    p = rng.normal(size=(160, len(surface["areas"])))
    u = rng.normal(size=(*p.shape, 3)) / 400
    return records.acoustic_record(np.arange(160) * 1e-4, surface, p, u)


def turning():
    motion = dict(origin=(0, 0, 0), omega=(0, 0, 300.0), velocity=(0, 0, 0))
    return POLE.record(records.sphere(rings=4), 12, 200, motion=motion)


def deforming():
    time = np.arange(120) * 1.25e-4
    centres, areas = wobbling(time, rings=3)
    return porous_record(time, centres, areas, *POLE.fields(centres, time))


# One for each way to store the sound: the record, and the options of `compress`.
KINDS = {
    "waves": (tone, ["--nearest=0.5"]),
    "modes": (tone, ["--nearest=0.01"]),
    "bands": (noise, ["--nearest=0.02"]),
    "turning": (turning, []),
    "deforming": (deforming, []),
}


def write(folder):
    for name, (make, options) in KINDS.items():
        with tempfile.NamedTemporaryFile(suffix=".h5") as file:
            sonopod("compress", make().save(file.name), "-o", folder / name, *options)
        shutil.rmtree(folder / name / "tables")


if __name__ == "__main__":
    write(Path(sys.argv[1]))

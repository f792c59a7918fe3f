"""Whole `sonopod fwh` commands for moving surfaces, and their gain over another release.

Usage: motions.py FOLDER [OTHER_SONOPOD]
"""
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from measuring import best, number, report

from support import moving, records

RUNS, OBSERVERS = 3, (1, 4, 16, 64, 256)


def rotating():
    """Two blades of 2,400 faces in all, with a tip Mach number of 0.6."""
    span = np.linspace(-0.3, 0.3, 400)
    rotor = records.rotating_forces(
        np.outer(span, [1, 0, 0]), np.outer(span**2, [0, 0, -1]), 686, np.arange(1536) * 4e-5
    )
    rotor.p += np.random.default_rng(0).normal(size=rotor.p.shape)
    return rotor


def ball(faces_per_wavelength, time):
    """A porous sphere of 2,450 faces, with so many to a wavelength at the top of the band."""
    spacing = records.C0 * (time[1] - time[0]) / 0.4 / faces_per_wavelength
    radius = spacing * np.sqrt(2450 / (4 * np.pi))
    noise = np.random.default_rng(0).normal(size=(len(time), 2450, 4))
    surface = records.sphere(radius, 35)
    record = moving.porous_record(time, **surface, p=noise[..., 0], u=noise[..., 1:] / 400)
    return replace(record, motion=dict(origin=(0, 0, 0), omega=(0, 0, 686), velocity=(0, 0, 0)))


def cases():
    steady = rotating()
    time = steady.time
    yield "Blades", steady
    yield "Porous, 12 faces a wavelength", ball(12, time)
    yield "Porous, 4 faces a wavelength", ball(4, time)
    turns = np.outer(moving.Orbit(1, 550, 686, time[-1]).angle(time), [0, 0, 1])
    areas = moving.turned(steady.areas, turns)
    bend = np.outer(np.sin(2000 * time), 0.02 * steady.centres[:, 0] ** 2)[..., None] * [0, 0, 1]
    for title, shape in ("Blades, rising rpm", 0), ("The same, flexing", bend):
        centres = moving.turned(steady.centres + shape, turns)
        yield title, replace(steady, centres=centres, areas=areas, motion=None)


def main(folder, other=None):
    folder.mkdir(parents=True, exist_ok=True)
    rows, figures = [], {}
    for title, record in cases():
        path, cells = record.save(folder / "record.h5"), []
        programs = ["sonopod", other] if other and record.motion else ["sonopod"]
        for count in OBSERVERS:
            call = "fwh", path, "--sphere", f"10,{count}", "--threads", 1
            own, *theirs = (best(RUNS, folder / "sound", name, *call).cpu for name in programs)
            figures[f"{title}/{count}"] = dict(ns=1e9 * own / record.p.size / count)
            cells.append(number(own) + "".join(f" ({cpu / own:.1f})" for cpu in theirs))
        rows.append([title, *cells])
    report(folder, "motions", ["Surface", "1 observer", *map(str, OBSERVERS[1:])], rows, **figures)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) in (2, 3) else sys.exit(__doc__)

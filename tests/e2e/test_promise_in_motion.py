"""The promise on seeded moving surfaces, at 96 observers from `nearest` to 50 radii.

SONOPOD_RECORDS sets how many there are. Every third is placed step by step, as by a solver, so its
motion is not known in advance. The reference is `fwh` of the record.
"""
import os

import numpy as np
import pytest
import scipy.spatial

import sonopod as package
from support.command import fwh, sonopod
from support.promise import level_errors
from support.random_motions import RADIUS, STEP, random_case
from support.records import C0, P0, RHO0

FEWEST_CYCLES = 4  # in the record, and in 1,024 of its steps


def place_step_by_step(case, omega, model):
    record = case.record
    motion = package.Motion(omega=tuple(omega), unsteady=True)
    solid, air = record.U is None, package.Medium(C0, RHO0, P0, tuple(record.flow))
    surface = package.Surface(record.centres[0], record.areas[0], solid=solid, motion=motion)
    settings = dict(fmax=case.fmax, nearest=case.nearest, fields=[])
    with package.Recorder(model, surface, air, STEP, **settings) as recorder:
        for n, time in enumerate(record.time):
            recorder.place(time, record.centres[n], record.areas[n])
            if n >= 4:
                recorder.push(time, record.p[n], *([] if solid else [record.U[n], record.rho[n]]))
            if n % 700 == 699:
                recorder.save()


def shells(passed, gaps, seed):
    """Observers [gap, 32, 3] in random directions, and their distances from the middle."""
    places, middle = scipy.spatial.KDTree(passed[::7]), (passed.max(0) + passed.min(0)) / 2
    ways = np.random.default_rng(seed).normal(size=(len(gaps), 32, 3))
    ways /= np.linalg.norm(ways, axis=-1, keepdims=True)
    reach = gaps[:, None] + np.full(32, 1.5 * RADIUS)
    for _ in range(12):
        spare = places.query(middle + reach[..., None] * ways, eps=0.02)[0] - gaps[:, None]
        reach = np.maximum(reach - spare, 0)
    return middle + reach[..., None] * ways, np.maximum(reach, RADIUS)


def worst_band(seed, folder):
    case, passed, omega = random_case(seed)
    path, model = case.record.save(folder / "record.h5"), folder / "model"
    if seed % 3 == 2 and not case.record.motion:
        place_step_by_step(case, omega, model)
    else:
        options = "--fields=none", "--fmax", case.fmax, "--nearest", case.nearest
        sonopod("compress", path, "-o", model, *options)
    gaps = np.array([1.1 * case.nearest, 2 * case.nearest + RADIUS, 50 * RADIUS])
    observers, distances = shells(passed, gaps, seed)
    sounds = [fwh(source, observers.reshape(-1, 3), folder / "sound") for source in (model, path)]
    fmax = package.Model(model).fwh(observers[-1, :1]).fmax
    lowest = FEWEST_CYCLES / (STEP * min(len(case.record.time), 1024))
    errors = []
    for i, distance in enumerate(distances):
        got, want = ((time, p[32 * i : 32 * (i + 1)] * distance[:, None]) for time, p in sounds)
        heard = np.where(np.isfinite(got[1]), got[0], np.nan)
        spans = np.c_[np.nanmin(heard, axis=1), np.nanmax(heard, axis=1)]
        errors.append(level_errors(got, want, spans, fmax, lowest).max())
    print(f"{seed}: {case.name}: {max(errors):.3f} dB")
    return max(errors)


FLOOR = pytest.mark.xfail(reason="its sources cancel to single precision", strict=False)
ROUNDED = {58, 105, 126, 129, 138}
HEAVING, PASSING = 80, 53  # into the encoder's observers; fast and close, for so low an fMax
SEEDS = sorted({*range(int(os.environ.get("SONOPOD_RECORDS", 0))), HEAVING, PASSING, 126})


@pytest.mark.parametrize("seed", [pytest.param(n, marks=[FLOOR] * (n in ROUNDED)) for n in SEEDS])
def test_a_random_motion(tmp_path, seed):
    assert worst_band(seed, tmp_path) <= 0.1
    sonopod("check", tmp_path / "model")

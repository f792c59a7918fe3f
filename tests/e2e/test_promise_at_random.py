"""The promise on seeded records, at 150 observers from `nearest` to 50 radii.

SONOPOD_RECORDS sets how many there are. The reference is `fwh` of the record.
"""
import json
import os

import numpy as np
import pytest
import scipy.spatial

import sonopod as package
from support.command import fwh, sonopod
from support.promise import level_errors
from support.random_records import random_case

FEWEST_CYCLES = 4  # in the record, and in 1,024 of its steps


def shell(record, gap, count, seed):
    """Observers in random directions, `gap` or a little more from the nearest face."""
    faces = scipy.spatial.KDTree(record.centres)
    ways = np.random.default_rng(seed).normal(size=(count, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    reach = np.full((count, 1), gap + record.radius)
    for _ in range(20):
        reach -= faces.query(record.middle + reach * ways)[0][:, None] - gap
    return record.middle + reach * ways


def worst_band(seed, folder, fewest_cycles):
    case, model = random_case(seed), folder / "model"
    record, path = case.record, case.record.save(folder / "record.h5")
    options = "--fields=none", "--fmax", case.fmax, "--nearest", case.nearest
    sonopod("compress", path, "-o", model, *options)
    gaps = 1.02 * case.nearest, 2 * case.nearest + record.radius, 50 * record.radius
    observers = np.concatenate([shell(record, gap, 50, seed) for gap in gaps])
    distances = np.linalg.norm(observers - record.middle, axis=1)[:, None]
    got, (time, want) = package.Model(model).fwh(observers), fwh(path, observers, folder / "far")

    heard = np.where(np.isfinite(got.pressure), got.time, np.nan)
    spans = np.c_[np.nanmin(heard, axis=1), np.nanmax(heard, axis=1)]
    lowest = fewest_cycles / (record.step * min(len(record.time), 1024))
    errors = [
        level_errors(
            (got.time, (distances * got.pressure)[part]),
            (time, (distances * want)[part]),
            spans[part],
            case.fmax,
            lowest,
        ).max()
        for part in np.split(np.arange(len(observers)), len(gaps))
    ]
    figure = json.loads(sonopod("info", model, "--json", "--no-findings").stdout)["acoustic"]
    print(f"{seed}: {case.name}: {max(errors):.3f} dB, figure {figure['band_error']:.3f} dB")
    return max(errors)


FLOOR = pytest.mark.xfail(reason="its sources cancel to the floor of single precision")
PACKET = 160  # its error has a loud spot near the surface
SEEDS = sorted({*range(int(os.environ.get("SONOPOD_RECORDS", 4))), 47, PACKET})


@pytest.mark.parametrize("seed", [pytest.param(n, marks=[FLOOR] * (n == 47)) for n in SEEDS])
def test_a_random_record(tmp_path, seed):
    assert worst_band(seed, tmp_path, FEWEST_CYCLES) <= 0.1


@pytest.mark.parametrize(
    "seed", [34, pytest.param(70, marks=pytest.mark.xfail(reason="below the encoder's bands"))]
)
def test_bands_of_a_single_cycle(tmp_path, seed):
    assert worst_band(seed, tmp_path, 0) <= 0.1

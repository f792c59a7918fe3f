"""The far-field promise: FW-H from a model against an independent FW-H on the samples."""
import json
from dataclasses import replace

import numpy as np
import pytest

from support import records
from support.command import fwh, sonopod
from support.promise import against_record, compare, waveform_error


def compress(record, folder, *options):
    sonopod("compress", record.save(folder / "record.h5"), "-o", folder / "model", *options)
    return folder / "model"


def errors(record, folder, fmax=None, tolerance=0.1, zones=(), weights=None, observers=None):
    if not (folder / "model").exists():
        limit = ["--fmax", fmax] if fmax else []
        compress(record, folder, "--fields", "none", "--tolerance", tolerance, *limit)
        sonopod("check", folder / "model")
    observers = record.observers(each=3) if observers is None else observers
    time, pressures = fwh(folder / "model", observers, folder / "far", *zones)
    return against_record(record, observers, time, pressures, fmax, weights)


@pytest.mark.parametrize("fmax", [None, 1500])
def test_whole_and_without_any_one_zone(tmp_path, fmax):
    record = records.broadband(samples=1400, spacing=0.033, seed=1)
    assert errors(record, tmp_path, fmax).hold()
    for left_out in range(3):
        weights = np.arange(3) != left_out
        zones = "--zones", ",".join(np.array(record.zone_names)[weights])
        assert errors(record, tmp_path, fmax, zones=zones, weights=weights).hold()


def smooth_step(x, width):
    return (1 + np.tanh(x / width)) / 2


ENVELOPES = {
    "from rest": lambda t: smooth_step(t - 0.15, 0.02) * (t > 0.02),
    "jump up": lambda t: np.where(t > 0.53, 1, 0.01),
    "jump down": lambda t: 1 - 0.99 * smooth_step(t - 0.47, 0.002),
    "burst": lambda t: 1 + 100 * np.exp(-(((t - 0.3) / 0.01) ** 2)),
}


@pytest.mark.parametrize("name", ENVELOPES)
def test_levels_that_change(tmp_path, name):
    record = records.broadband(samples=1800, spacing=0.04, seed=2, with_wake=name == "from rest")
    assert errors(record.scaled(ENVELOPES[name](np.linspace(0, 1, 1800))), tmp_path).hold()


@pytest.mark.parametrize("name", ["jump down", "smooth jump up"])
def test_a_jump_in_level_with_a_loud_wake(tmp_path, name):
    envelope = ENVELOPES.get(name, lambda t: 0.01 + 0.99 * smooth_step(t - 0.53, 0.002))
    record = records.broadband(samples=1800, spacing=0.04, seed=2, with_wake=True)
    assert errors(record.scaled(envelope(np.linspace(0, 1, 1800))), tmp_path).hold()


@pytest.mark.parametrize("samples", [251, 500])
def test_a_record_shorter_than_a_window(tmp_path, samples):
    assert errors(records.broadband(samples=samples, seed=samples), tmp_path).hold()


def test_mean_flow(tmp_path):
    assert errors(records.broadband(mach=(0.3, 0.2, -0.3), spacing=0.033, seed=3), tmp_path).hold()


def test_observers_as_near_as_a_model_allows(tmp_path):
    record = records.broadband(samples=1500, seed=4)
    assert errors(record, tmp_path, 2000, observers=record.observers((1.3, 1.5, 2))).hold()


def test_a_tighter_tolerance_holds_and_costs_more(tmp_path):
    record, sizes = records.broadband(spacing=0.04, seed=5), []
    for tolerance in 0.02, 0.1, 0.5:
        (folder := tmp_path / str(tolerance)).mkdir()
        assert errors(record, folder, tolerance=tolerance).hold(tolerance)
        sizes.append(json.loads(sonopod("info", folder / "model", "--json").stdout)["bytes"])
    assert sizes == sorted(sizes, reverse=True)


def test_a_time_step_that_wanders(tmp_path):
    """The step drifts and jitters by 30%, and two of the tones lie above the kept band."""
    rng, surface = np.random.default_rng(6), records.sphere(rings=7)
    poles = [
        records.Multipole(hz, tuple(0.03 * rng.normal(size=3)), strength=0.03 / hz)
        for hz in [*np.geomspace(60, 1990, 60), 2600, 2900]
    ]

    def record_at(time):
        fields = map(sum, zip(*(pole.fields(surface["centres"], time) for pole in poles)))
        return records.acoustic_record(time, surface, *fields)

    steps = 1 + 0.2 * np.sin(np.arange(1500) / 40) + rng.uniform(-0.1, 0.1, 1500)
    uneven = record_at(1e-4 * np.cumsum(steps))
    model, observers = compress(uneven, tmp_path, "--fmax", 2000), uneven.observers()
    time, pressures = fwh(model, observers, tmp_path / "far")
    even = record_at(np.arange(uneven.time[0], uneven.time[-1], 1e-4))
    assert against_record(even, observers, time, pressures, 2000).hold()


@pytest.mark.parametrize("fmax", [None, 1200])
def test_a_turning_surface(tmp_path, fmax):
    """Against FW-H on the record, which other tests hold to exact solutions."""
    record = records.broadband(samples=1500, spacing=0.04, seed=7, with_wake=False)
    motion = dict(origin=(0.01, 0, 0), omega=(0, 0, 600.0), velocity=(0, 0, 0))
    record = replace(record, motion=motion, p=record.p + 300 * record.centres[:, 0])
    model = compress(record, tmp_path, *(["--fmax", fmax] if fmax else []))
    sonopod("check", model)
    observers = record.observers(radii=(3.5, 8, 100))
    distances = np.linalg.norm(observers - record.middle, axis=1)
    time, got = fwh(model, observers, tmp_path / "far")
    fine_time, fine = fwh(tmp_path / "record.h5", observers, tmp_path / "exact")
    pairs = [resampled_pair(time, a, fine_time, b) for a, b in zip(got, fine)]
    got, want = ([r * pair[i] for r, pair in zip(distances, pairs)] for i in (0, 1))
    assert compare(got, want, time[1] - time[0], record.step, fmax or 0.4 / record.step).hold()


def resampled_pair(time, coarse, fine_time, fine):
    """Both signals at the coarse one's times, through one low-pass filter, away from their ends."""
    step, fine_step = time[1] - time[0], fine_time[1] - fine_time[0]
    known = fine_time[np.isfinite(fine)]
    inner = time[(time > known[0] + 42 * step) & (time < known[-1] - 42 * step)]

    def filtered(times, signal, spacing):
        lag = (inner[:, None] - times) / step
        taper = np.i0(12 * np.sqrt(np.clip(1 - (lag / 40) ** 2, 0, 1))) * (abs(lag) < 40)
        return (np.sinc(0.8 * lag) * taper) @ np.nan_to_num(signal) * spacing / step

    return filtered(time, coarse, step), filtered(fine_time, fine, fine_step)


def test_a_resampled_monopole_is_right_to_its_ends(tmp_path):
    pole = records.Multipole()
    model = compress(pole.record(per_period=50, samples=1001), tmp_path, "--fmax", 1500)
    observers = np.array([[1.0, 0.2, 0.1], [0, -8, 5]])
    time, pressures = fwh(model, observers, tmp_path / "far")
    for got, want in zip(pressures, pole.fields(observers, time)[0].T):
        assert waveform_error(got, want) < 5e-3


def test_a_pure_tone_through_a_spinning_surface(tmp_path):
    pole = records.Multipole(mach=(0.2, 0, 0.2))
    motion = dict(origin=(0.01, 0, 0), omega=(60.0, -90, 200), velocity=(0, 0.3, 0))
    model = compress(pole.record(records.sphere(rings=10), 12, 300, motion=motion), tmp_path)
    sonopod("check", model)
    observers = np.array([[0.7, 0.1, -0.2], [0, 0, 1.5], [-12, 9, 5]])
    time, pressures = fwh(model, observers, tmp_path / "far")
    for got, want in zip(pressures, pole.fields(observers, time)[0].T):
        assert waveform_error(got, want) < 5e-3

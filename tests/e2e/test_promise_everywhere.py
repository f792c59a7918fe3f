"""The promise at many observers, around jumps, and in short records.

The reference is `fwh` of the record at its own rate, which test_fwh.py holds to exact solutions.
Both signals are analysed over the same times, so no filter of the test rings into a quiet interval.
"""
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
import scipy.spatial

import sonopod as package
from support import directive, records
from support.command import fwh, sonopod
from support.promise import against_record, level_errors


def compress(record, folder, *options):
    path = record.save(folder / "record.h5")
    sonopod("compress", path, "-o", folder / "model", "--fields", "none", *options)
    return json.loads(sonopod("info", folder / "model", "--json").stdout)


def listen(record, folder, observers):
    """From the model and from the record: time, and pressure times distance [observer, time]."""
    distances = np.linalg.norm(observers - record.middle, axis=1)[:, None]
    got = package.Model(folder / "model").fwh(observers)
    time, want = fwh(folder / "record.h5", observers, folder / "far")
    return (got.time, distances * got.pressure), (time, distances * want)


def heard(sound):
    """[observer, 2]: the first and the last time with a value."""
    times = np.where(np.isfinite(sound[1]), sound[0], np.nan)
    return np.c_[np.nanmin(times, axis=1), np.nanmax(times, axis=1)]


def quarters(spans):
    return [spans[:, :1] + np.diff(spans) * np.array([i, i + 1]) / 4 for i in range(4)]


def off_the_surface(record, gap, count):
    """Observers that are `gap` from the nearest face."""
    faces = np.random.default_rng(0).choice(len(record.centres), count, replace=False)
    normals = record.areas[faces] / np.linalg.norm(record.areas[faces], axis=1)[:, None]
    observers = record.centres[faces] + gap * normals
    assert scipy.spatial.KDTree(record.centres).query(observers)[0] == pytest.approx(gap, 1e-2)
    return observers


@pytest.mark.parametrize("seed", range(3))
def test_a_few_sources_at_hundreds_of_observers(tmp_path, seed):
    record = directive.few_sources(seed)
    info = compress(record, tmp_path)
    got, want = listen(record, tmp_path, record.observers((100,), each=200))
    assert level_errors(got, want, heard(got), info["fmax"]).max() <= 0.1


@pytest.mark.parametrize(
    "make", [directive.lateral_quadrupole, directive.spinning_mode, directive.in_water]
)
def test_directive_sound_from_nearest_outward(tmp_path, make):
    record = make()
    info = compress(record, tmp_path)
    nearest, figure = info["acoustic"]["nearest"], info["acoustic"]["band_error"]
    assert nearest == pytest.approx(0.3 * record.radius, 1e-3)
    near = [off_the_surface(record, gap * nearest, 32) for gap in (1.01, 2)]
    worst = 0
    for observers in *near, record.observers((3, 100), each=32):
        got, want = listen(record, tmp_path, observers)
        spans = heard(got)
        worst = max(worst, level_errors(got, want, spans, info["fmax"]).max())
        for quarter in quarters(spans):
            assert level_errors(got, want, quarter, info["fmax"]).max() <= 0.5
    assert worst <= 0.1

    # One figure: `check` finds from the stored bytes what the encoder measured, and it is near the
    # worst that other observers hear.
    checked = re.findall(r"worst band.*: (\S+) dB", sonopod("check", tmp_path / "model").stdout)
    assert max(map(float, checked)) == pytest.approx(figure, abs=0.005)
    assert worst / 4 < figure <= 0.1


def test_bands_with_few_cycles(tmp_path):
    """Beside a spinning mode they are 60 dB down, and a quarter holds 1.25 cycles of the lowest."""
    record = directive.spinning_mode()
    nearest = compress(record, tmp_path)["acoustic"]["nearest"]
    observers = off_the_surface(record, 1.01 * nearest, 6)
    time, pressures = fwh(tmp_path / "model", observers, tmp_path / "far")
    assert against_record(record, observers, time, pressures).hold()


@pytest.mark.xfail(reason="its sources cancel to the floor of single precision")
@pytest.mark.parametrize("nearest", [0.063, 0.3], ids=["sources", "waves"])
def test_a_spinning_mode_below_its_cut_on(tmp_path, nearest):
    record = directive.spinning_mode().samples(slice(1000))
    compress(record, tmp_path, "--fmax", 2000, "--nearest", nearest)
    sonopod("check", tmp_path / "model")


@pytest.mark.parametrize("nearest", [0.054, 0.36], ids=["sources", "waves"])
def test_a_faint_far_field_under_a_loud_near_field(tmp_path, nearest):
    """As of a ship's propeller: from 3 to 30 radii the level falls by 35 dB more than with 1/r."""
    cycles = np.fft.rfftfreq(directive.PERIOD)
    low = np.fft.irfft(
        np.fft.rfft([*map(directive.noise, (0, 1))]) * np.exp(-((cycles / 0.03) ** 2))
    )
    angle = np.arange(9) * 2 * np.pi / 9
    places = np.r_[0.1 * np.c_[np.cos(angle), np.sin(angle), 0 * angle], [[0, 0, 0.01]]]
    spinning = np.outer(np.exp(-3j * angle), scipy.signal.hilbert(low[0])).real
    fluxes = np.r_[spinning, [3e-5 * low[1]]] / 100
    record = directive.monopoles(records.sphere(0.18, 14), places, fluxes, c0=1500.0, rho0=1000.0)
    info = compress(record, tmp_path, "--nearest", nearest)
    for radii in 10, 100:
        got, want = listen(record, tmp_path, record.observers((radii,), each=30))
        assert level_errors(got, want, heard(got), info["fmax"], lowest=40).max() <= 0.1


def test_caps_that_the_sound_does_not_reach(tmp_path):
    """Their own is 130 dB below the wall's, and must not fail the model."""
    angle = np.arange(12) * np.pi / 6
    ring = 0.04 * np.c_[np.cos(angle), np.sin(angle), 0 * angle]
    fluxes = np.outer(np.exp(-4j * angle), scipy.signal.hilbert(directive.noise(0))).real
    record = directive.monopoles(records.cylinder(0.07, 0.6, 0.027), ring, fluxes, samples=800)
    assert compress(record, tmp_path, "--fmax", 500)["acoustic"]["band_error"] < 0.1
    sonopod("check", tmp_path / "model")


def test_beside_a_turning_surface(tmp_path):
    record = records.broadband(samples=900, spacing=0.045, seed=7, with_wake=False)
    record = replace(record, motion=dict(origin=(0, 0, 0), omega=(0, 0, 600.0), velocity=(0, 0, 0)))
    info = compress(record, tmp_path)
    got, want = listen(
        record, tmp_path, off_the_surface(record, 1.02 * info["acoustic"]["nearest"], 12)
    )
    assert level_errors(got, want, heard(got), info["fmax"]).max() <= 0.1


def test_a_nearest_below_the_faces_width(tmp_path):
    """Inside this sphere the sound cancels to the rounding, so no sentinel may stand there."""
    record = records.Multipole().record(records.sphere(rings=6), 12, 900)
    info = compress(record, tmp_path, "--nearest", 0.01)
    assert info["acoustic"]["band_error"] < 0.1 and info["ratio"] > 50
    sonopod("check", tmp_path / "model")


def test_a_larger_nearest_makes_a_smaller_model(tmp_path):
    record, sizes = directive.in_water(), []
    for nearest in 0.05, 0.5:
        (folder := tmp_path / str(nearest)).mkdir()
        sizes.append(compress(record, folder, "--nearest", nearest)["bytes"])
    assert sizes[1] < 0.75 * sizes[0]


@pytest.fixture(scope="module")
def with_a_wake():
    return records.broadband(samples=1800, spacing=0.04, seed=2)


ON_THE_EDGE = pytest.mark.xfail(
    reason="the window's edge is a step, which cuts the click within one model sample"
)


@pytest.mark.parametrize(
    "quiet, rising, fmax, gaps",
    [
        (0.01, True, 4000, (30, 10, 3, 0, -3)),
        (0.01, True, 1000, (30, 10, 3, -3)),
        (0.01, False, 1000, (30, 10, 3, -3)),
        pytest.param(0.01, True, 1000, (-1,), marks=ON_THE_EDGE),
        pytest.param(0.01, False, 1000, (0,), marks=ON_THE_EDGE),
        pytest.param(0.001, False, 4000, (30,), marks=pytest.mark.xfail(reason="single precision")),
    ],
)
def test_the_quiet_quarter_beside_a_click(tmp_path, with_a_wake, quiet, rising, fmax, gaps):
    """Wake and sound jump in one step. The quarter ends `gaps` model samples from that."""
    jump, quarter = 0.09, 0.044
    record = with_a_wake.scaled(np.where((with_a_wake.time > jump - 1e-6) == rising, 1, quiet))
    compress(record, tmp_path, "--fmax", fmax)
    observers = record.observers()
    got, want = listen(record, tmp_path, observers)
    arrival = jump + np.linalg.norm(observers - record.middle, axis=1)[:, None] / records.C0
    for gap in gaps:
        offsets = 0.4 / fmax * gap + np.array([0, quarter])
        spans = np.sort(arrival + (-offsets if rising else offsets))
        assert level_errors(got, want, spans, fmax).max() <= 0.5


@pytest.mark.parametrize("samples, fmax", [(60, 2000), (120, 1000), (300, 1000), (520, 2000)])
def test_a_short_record_that_is_resampled(tmp_path, samples, fmax):
    record = records.broadband(samples=samples, spacing=0.04, seed=samples)
    assert compress(record, tmp_path, "--fmax", fmax)["fmax"] == fmax
    got, want = listen(record, tmp_path, record.observers())
    spans = heard(got)
    assert level_errors(got, want, spans, fmax).max() <= 0.1
    for quarter in quarters(spans):
        assert level_errors(got, want, quarter, fmax).max() <= 0.5


@pytest.mark.parametrize(
    "trimmed",
    [30, pytest.param(0, marks=pytest.mark.xfail(reason="the filter cannot see past the ends"))],
)
def test_the_ends_under_a_loud_tone_above_fmax(tmp_path, trimmed):
    kept, surface, time = records.Multipole(700.0), records.sphere(rings=6), np.arange(1800) * 4e-5
    above = records.Multipole(2500.0, strength=kept.strength * 700 / 2500)
    fields = map(sum, zip(*(pole.fields(surface["centres"], time) for pole in (kept, above))))
    compress(records.acoustic_record(time, surface, *fields), tmp_path, "--fmax", 1500)
    observers = np.array([[0, -8.0, 5]])
    time, [got] = fwh(tmp_path / "model", observers, tmp_path / "far")
    want = kept.fields(observers, time)[0][:, 0]
    error = (got - want)[trimmed : len(got) - trimmed]
    assert np.abs(error - np.median(error)).max() < 0.01 * want.max()

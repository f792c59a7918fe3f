"""Rigid bodies that move differently in one surface, against each alone in its steady motion."""
import json
import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
import sonopod as sp

from support.command import fwh, sonopod
from support.moving import turned
from support.promise import compare, waveform_error
from support.records import C0, P0, RHO0, Record, sphere

TIME = np.arange(500) * 6e-5
MICS = np.array([(1.5, 0.3, 0.4), (-0.7, 2, -1.5), (0.1, -0.3, 0.12), (0.25, 0.1, -0.1)])
WALL = dict(c0=C0, rho0=RHO0, p0=P0, solid=1)


@dataclass
class Wheel:
    """Loaded blades, whose sound cancels almost wholly."""

    omega: float
    blades: int = 4
    hub: tuple = (0, 0, 0)
    root: float = 0.02

    def __post_init__(self):
        grid = np.meshgrid(self.root + np.arange(3) * 0.01, np.arange(self.blades), [1, -1])
        radii, blade, sides = (values.ravel() for values in grid)
        along = np.exp(2j * np.pi * blade / self.blades + 0.3j)
        in_plane = along * (radii + 0.002j * sides), along * 7e-5j * sides
        self.arms, self.areas = (np.stack([z.real, z.imag, 0 * radii], -1) for z in in_plane)
        self.areas[:, 2] = 5e-5 * sides
        self.p = P0 + np.outer(1 + 0.1 * np.sin(4000 * TIME), 500 * radii * sides)

    def geometry(self, angles=None):
        turns = np.outer(self.omega * TIME if angles is None else angles, [0, 0, 1])
        return turned(self.arms, turns) + self.hub, turned(self.areas, turns)

    def alone(self):
        motion = dict(origin=self.hub, omega=(0, 0, self.omega), velocity=(0, 0, 0))
        centres = self.arms + self.hub
        return Record(TIME, centres, self.areas, self.p, attributes=WALL, motion=motion)


def together(wheels, mixed=False):
    """In a zone each, or else in one and in any order."""
    centres, areas = map(np.hstack, zip(*(wheel.geometry() for wheel in wheels)))
    p = np.hstack([wheel.p for wheel in wheels])
    zone = np.repeat(range(len(wheels)), [len(wheel.arms) for wheel in wheels]).astype("i4")
    if not mixed:
        return Record(TIME, centres, areas, p, zone=zone, attributes=WALL)
    order = np.random.default_rng(0).permutation(len(zone))
    return Record(TIME, centres[:, order], areas[:, order], p[:, order], attributes=WALL)


def compressed(record, folder):
    sonopod("compress", record.save(f"{folder}.h5"), "--fields", "none", "-o", folder)
    return folder


def described(model):
    return json.loads(sonopod("info", model, "--json").stdout)


def assert_sounds_like_the_sum(model, wheels, folder):
    time, got = fwh(model, MICS, folder)
    want = np.zeros_like(got)
    for wheel in wheels:
        known, pressures = fwh(wheel.alone().save(folder / "alone.h5"), MICS, folder)
        rows = np.rint((time - known[0]) / (TIME[1] - TIME[0])).astype(int)
        want += np.pad(pressures, [(0, 0), (0, 99)], constant_values=np.nan)[:, rows]
    both, far = np.isfinite(got + want), np.linalg.norm(MICS, axis=1)[:, None]
    got, want = ([p[kept] for p, kept in zip(signals * far, both)] for signals in (got, want))
    errors = compare(got, want, TIME[1], TIME[1], 0.4 / TIME[1])
    assert errors.band <= 0.1 and errors.quarter <= 0.5, errors


MACHINES = {
    "rotor and stator": [Wheel(0, root=0.08), Wheel(1000)],
    "counter-rotating": [Wheel(1000, 3), Wheel(-1000, 5, (0, 0, 0.015))],
    "four rotors": [
        Wheel(omega, 2, (x, y, 0))
        for omega, x, y in [(900, 0.06, 0), (-950, 0, 0.06), (1000, -0.06, 0), (-900, 0, -0.06)]
    ],
}


@pytest.mark.parametrize(
    "name, mixed", [("rotor and stator", False), ("counter-rotating", True), ("four rotors", True)]
)
def test_bodies_that_share_a_record_keep_the_promise(tmp_path, name, mixed):
    wheels = MACHINES[name]
    model = compressed(together(wheels, mixed), tmp_path / "model")
    sonopod("check", model)
    found = described(model)
    assert found["bodies"] == len(wheels) and not found["deforms"]
    assert sp.Model(model).surface.motion.shaft_angles(TIME[-1:]) == pytest.approx(1000 * TIME[-1])
    assert_sounds_like_the_sum(model, wheels, tmp_path)


def test_a_shared_model_is_about_as_large_as_separate_ones(tmp_path):
    wheels = [Wheel(1000, 3), Wheel(-1000, 5, (0, 0, 0.015))]
    for wheel in wheels:
        wheel.p += np.random.default_rng(wheel.blades).normal(size=wheel.p.shape)
    records = together(wheels, mixed=True), *(wheel.alone() for wheel in wheels)
    sizes = [
        described(compressed(one, tmp_path / str(i)))["bytes"] for i, one in enumerate(records)
    ]
    assert sizes[0] < 1.2 * sum(sizes[1:])


def placed(folder, centres, areas, p):
    surface = sp.Surface(centres[0], areas[0], solid=True, motion=sp.Motion(unsteady=True))
    with sp.Recorder(folder, surface, sp.Medium(C0, RHO0, P0), TIME[1], fields=[]) as recorder:
        for n, time in enumerate(TIME):
            recorder.place(time, centres[n], areas[n])
            if n >= 4:
                recorder.push(time, p[n])
    return folder


def test_bodies_are_found_step_by_step(tmp_path):
    wheels = MACHINES["rotor and stator"]
    record = together(wheels, mixed=True)
    model = placed(tmp_path / "model", record.centres, record.areas, record.p)
    sonopod("check", model)
    assert described(model)["bodies"] == 2 and not described(model)["deforms"]
    assert_sounds_like_the_sum(model, wheels, tmp_path)


@pytest.mark.parametrize("gain, planned", [(0, 0.2), (1e3, 0.4)])
def test_the_sample_rate_suits_the_fastest_body(tmp_path, gain, planned):
    """A speed that changes is planned for with a reserve. A close pass shifts the band further."""
    rotor, stator = Wheel(0.2 * C0 / 0.04), Wheel(0, root=0.3)
    moved = rotor.geometry(rotor.omega * TIME + gain * TIME**2)
    centres, areas = map(np.hstack, zip(moved, stator.geometry()))
    surface = sp.Surface(centres[0], areas[0], solid=True, motion=sp.Motion(unsteady=True))
    air, p = sp.Medium(C0, RHO0, P0), np.hstack([rotor.p, stator.p])
    with sp.Recorder(
        tmp_path, surface, air, TIME[1], fmax=1000, nearest=0.1, fields=[]
    ) as recorder:
        for n in range(100):
            recorder.place(TIME[n], centres[n], areas[n])
            if n >= 2:
                recorder.push(TIME[n], p[n])
    shift = np.hypot(1000 * planned, 0.2 * C0 / (np.pi * 0.1))
    assert 0.4 / sp.Model(tmp_path).step == pytest.approx(1000 + shift, rel=0.01)


@pytest.mark.parametrize("saved", [False, True])
def test_a_body_may_swing_to_where_the_encoder_listens(tmp_path, saved):
    """After a save the encoder has heard something there, and before one it has not."""
    ball = sphere(0.04, 6)
    p = P0 + np.random.default_rng(0).normal(size=(len(TIME), len(ball["areas"])))
    swing = 0.03 * np.sin(600 * TIME) * np.tanh(TIME / 0.015) ** 2
    centres = ball["centres"] + swing[:, None, None] * [0.3, 0, 1]
    areas = ball["areas"] + 0 * centres
    surface = sp.Surface(centres[0], areas[0], solid=True, motion=sp.Motion(unsteady=True))
    model = tmp_path / "placed"
    with sp.Recorder(model, surface, sp.Medium(C0, RHO0, P0), TIME[1], fields=[]) as recorder:
        for n, time in enumerate(TIME):
            recorder.place(time, centres[n], areas[n])
            if n >= 4:
                recorder.push(time, p[n])
            if saved and n == 60:
                recorder.save()
    record = Record(TIME[4:], centres[4:], areas[4:], p[4:], attributes=WALL)
    known = compressed(record, tmp_path / "known")
    assert max(heard_and_shown(model)) < 0.1
    assert described(model)["bytes"] < 1.25 * described(known)["bytes"]
    sounds = [fwh(source, MICS, tmp_path)[1] for source in (model, f"{known}.h5")]
    both = np.isfinite(sum(sounds))
    got, want = ([p[kept] for p, kept in zip(signals, both)] for signals in sounds)
    assert compare(got, want, TIME[1], TIME[1], 0.4 / TIME[1]).band <= 0.1


def test_a_body_may_split_off_later(tmp_path):
    front, rear = Wheel(1000, 3), Wheel(1000, 5, (0, 0, 0.015))
    angles = 1000 * TIME - 1e8 * np.maximum(TIME - 0.012, 0) ** 4
    record = together([front, rear])
    record.centres, record.areas = map(np.hstack, zip(front.geometry(), rear.geometry(angles)))
    models = (
        placed(tmp_path / "placed", record.centres, record.areas, record.p),
        compressed(record, tmp_path / "known"),
    )
    for model in models:
        assert described(model)["bodies"] == 2 and not described(model)["deforms"]
        for n in 20, 450:
            assert np.allclose(sp.Model(model).geometry(TIME[n])[0], record.centres[n], 0, 1e-8)


@pytest.mark.xfail(reason="single precision rounds the changing thickness sources", strict=False)
def test_five_equal_blades_that_stop_and_reverse(tmp_path):
    wheel = Wheel(1000, 5)
    geometry = wheel.geometry(1000 * TIME - 1e8 * np.maximum(TIME - 0.012, 0) ** 4)
    sonopod("check", compressed(Record(TIME, *geometry, wheel.p, attributes=WALL), tmp_path / "m"))


def test_blades_that_flex_are_still_a_body(tmp_path):
    stator, rotor = MACHINES["rotor and stator"]
    record = together([stator, rotor])
    bend = 0.05 * (rotor.arms**2).sum(1) * np.sin(3000 * TIME[:, None] + 50 * rotor.arms[:, 0])
    record.centres[:, len(stator.arms) :, 2] += bend
    model = compressed(record, tmp_path / "model")
    sonopod("check", model)
    assert described(model)["bodies"] == 2 and described(model)["deforms"]
    assert np.allclose(sp.Model(model).geometry(TIME[333])[0], record.centres[333], 0, 1e-6)


def swelling(folder, noise):
    """The rotor swells as it turns, so it is no rigid body, and its displacement is large."""
    stator, rotor = MACHINES["rotor and stator"]
    record = together([stator, rotor])
    record.p += noise * np.random.default_rng(0).normal(size=record.p.shape)
    record.centres[:, len(stator.arms) :] *= 1 + 0.2 * np.sin(4000 * TIME)[:, None, None]
    model = compressed(record, folder / "model")
    assert described(model)["bodies"] == 1
    return model


def heard_and_shown(model):
    heard = re.findall(r"worst band.*: (.*) dB", sonopod("check", model).stdout)
    return max(map(float, heard)), described(model)["acoustic"]["band_error"]


def test_a_swelling_rotors_error_figure_is_what_check_hears(tmp_path):
    heard, shown = heard_and_shown(swelling(tmp_path, noise=10))
    assert shown == pytest.approx(heard, rel=0.1)


@pytest.mark.xfail(reason="both are the rounding of single precision, drawn twice", strict=False)
def test_the_error_figure_of_a_swelling_rotor_without_noise(tmp_path):
    heard, shown = heard_and_shown(swelling(tmp_path, noise=0))
    assert heard / 2 < shown < 2 * heard


def test_the_promise_holds_for_a_swelling_rotor_without_noise(tmp_path):
    assert max(heard_and_shown(swelling(tmp_path, noise=0))) < 0.1


@pytest.mark.parametrize("slowness", [1, 30])
def test_the_displacements_own_error_is_not_heard(tmp_path, slowness):
    """Steady loads that slide along their wall are heard through their displacement alone. `check`
    takes that from the model, and the error figure from the samples."""
    record = together([Wheel(0, root=0.08)])
    record.time, record.p[:] = slowness * TIME, record.p[0]
    sliding = np.fft.rfft(np.random.default_rng(0).normal(size=(*record.p.shape, 1)), axis=0)
    record.centres *= 1 + 1e-3 * np.fft.irfft(sliding[:150], len(TIME), axis=0)
    heard, shown = heard_and_shown(compressed(record, tmp_path / "model"))
    assert shown == pytest.approx(heard, rel=0.1)


def test_geometry_in_single_precision_does_not_deform(tmp_path):
    exact = together(MACHINES["four rotors"])
    rounded = replace(exact, centres=exact.centres.astype("f4"), areas=exact.areas.astype("f4"))
    model = compressed(rounded, tmp_path / "model")
    assert described(model)["bodies"] == 4 and not described(model)["deforms"]
    _, want = fwh(exact.save(tmp_path / "exact.h5"), MICS, tmp_path)
    assert max(map(waveform_error, fwh(model, MICS, tmp_path)[1], want)) < 0.005


def test_observers_are_measured_from_where_the_faces_go(tmp_path):
    """One lies where only a rotor's blades come, later; one where a stator would, if it turned."""
    wheels = [Wheel(1000, 2), Wheel(0, 1, root=0.2)]
    model = sp.Model(compressed(together(wheels), tmp_path / "model"))
    model.fwh([(-0.2, 0, 0)])
    with pytest.raises(sp.InputError, match="is 0.02[78].* m from the surface"):
        model.fwh([(-0.02, 0.065, 0)])


def test_observers_are_measured_from_a_surface_as_it_swells(tmp_path):
    wheel = Wheel(0, 5)
    centres, areas = wheel.geometry()
    centres = centres * (1 + np.sin(100 * TIME) ** 2)[:, None, None]
    record = Record(TIME, centres, areas, wheel.p, attributes=WALL)
    model = sp.Model(compressed(record, tmp_path / "model"))
    tip = centres[:, np.argmax((wheel.arms**2).sum(1))]
    model.fwh([3 * tip[0]])
    with pytest.raises(sp.InputError, match="from the surface"):
        model.fwh([2.25 * tip[0]])

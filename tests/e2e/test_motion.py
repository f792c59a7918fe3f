"""Surfaces in any motion, against exact solutions: from records, and placed step by step."""
import json
from dataclasses import replace

import numpy as np
import pytest
import sonopod as sp
from scipy.interpolate import make_interp_spline
from scipy.special import hankel2

from support import records
from support.command import fwh, sonopod
from support.moving import Orbit, Traveller, around_orbit, porous_record, turned, wobbling
from support.promise import compare, waveform_error
from support.records import C0, P0, RHO0, Multipole, Record

OBSERVERS = np.array([(1.5, 0.3, 0.4), (-0.7, 2, -1.5), (0.1, -0.35, 0.3), (20, -30, 10)])
AIR = sp.Medium(C0, RHO0, P0)


def heard(source, folder, *options, observers=OBSERVERS):
    return fwh(source, observers, folder / "far", *options)


def worst_waveform(sound, exact):
    time, pressures = sound
    return max(waveform_error(p, exact(x, time)) for x, p in zip(OBSERVERS, pressures))


def compressed(path, *options):
    model = path.with_name("model")
    sonopod("compress", path, "-o", model, *options)
    sonopod("check", model)
    return model


def assert_promise(sound, reference):
    (time, got), (known_time, want) = sound, reference
    assert np.allclose(time, known_time, 0, 1e-9)
    far = np.linalg.norm(OBSERVERS, axis=1)[:, None]
    got, want = ([p[np.isfinite(p)] for p in signals * far] for signals in (got, want))
    step = time[1] - time[0]
    errors = compare(got, want, step, step, 0.4 / step)
    assert errors.band <= 0.1 and errors.quarter <= 0.5, errors


def tone_of(pole):
    return lambda observer, time: pole.fields([observer], time)[0][:, 0]


@pytest.mark.parametrize("axis", [None, (0.6, 0, 0.8)], ids=["monopole", "dipole"])
def test_a_source_on_an_orbit_that_speeds_up_to_mach_0_7(tmp_path, axis):
    time = np.arange(700) * 2e-5
    source = Traveller(Orbit(0.2, 0.3 * C0 / 0.2, 0.7 * C0 / 0.2, time[-1]), 600, axis)
    record = around_orbit(source, time, rings=8).save(tmp_path / "record.h5")
    direct, model = heard(record, tmp_path), compressed(record, "--fields", "none")
    assert worst_waveform(direct, source.heard) < 0.005
    assert worst_waveform(sound := heard(model, tmp_path), source.heard) < 0.005
    assert_promise(sound, direct)
    assert not json.loads(sonopod("info", model, "--json").stdout)["deforms"]


def wobbling_record(time, pole=Multipole(), rings=8):
    centres, areas = wobbling(time, rings=rings)
    return porous_record(time, centres, areas, *pole.fields(centres, time))


def test_a_surface_that_wobbles_and_swells_around_a_fixed_monopole(tmp_path):
    record = wobbling_record(0.01 + np.arange(800) * 1.25e-4)
    path = record.save(tmp_path / "record.h5")
    direct, model = heard(path, tmp_path), compressed(path)
    assert worst_waveform(direct, tone_of(Multipole())) < 0.005
    assert worst_waveform(sound := heard(model, tmp_path), tone_of(Multipole())) < 0.005
    assert_promise(sound, direct)

    sonopod("reconstruct", model, "--start", record.time[500], "-o", tmp_path / "back.h5")
    back = Record.load(tmp_path / "back.h5")
    assert np.abs(back.centres - record.centres[500:]).max() < 1e-5
    assert np.abs(back.areas - record.areas[500:]).max() < 1e-4 * np.abs(record.areas).max()


def noisy_record(time, centres, areas, wind=0):
    """Three monopoles of noise that falls with frequency, in a wind that only loads the surface."""
    rng, fine = np.random.default_rng(2), np.arange(-400, 4 * len(time) + 400) / 4
    cycles, p, u = np.fft.rfftfreq(len(fine), 1 / 4), 0, np.array([wind, 0, 0])
    for place in rng.uniform(-0.03, 0.03, (3, 3)):
        spectrum = np.fft.rfft(rng.normal(size=len(fine))) * np.exp(-((cycles / 0.27) ** 8))
        flux = 1e-3 * np.fft.irfft(spectrum / (1 + (cycles / 0.02) ** 2))
        flux = make_interp_spline(time[0] + fine * (time[1] - time[0]), flux, 5)
        r = np.linalg.norm(centres - place, axis=-1, keepdims=True)
        q, rate = (flux(time[:, None, None] - r / C0, n) / (4 * np.pi * r) for n in (0, 1))
        p, u = p + RHO0 * rate[..., 0], u + (q / r + rate / C0) * (centres - place) / r
    record = porous_record(time, centres, areas, p, u)
    return replace(record, attributes=dict(record.attributes, U0=(wind, 0, 0)))


def test_the_promise_holds_for_noise_through_a_deforming_surface_in_a_wind(tmp_path):
    time = np.arange(900) * 1.25e-4
    path = noisy_record(time, *wobbling(time, rings=7), wind=30).save(tmp_path / "record.h5")
    assert_promise(heard(compressed(path, "--fields", "none"), tmp_path), heard(path, tmp_path))


def test_a_ring_in_2d_that_heaves_and_swells_around_a_line_source(tmp_path):
    time, k = np.arange(500) * 1.25e-4, 2 * np.pi * 400 / C0
    way = np.exp(2j * np.pi * np.arange(40) / 40)
    radius = 0.15 * (1 + 0.1 * np.sin(600 * time))[:, None]
    place = radius * way + 0.04j * np.sin(450 * time)[:, None]
    turn = np.exp(1j * k * C0 * time)[:, None]

    def vectors(z):
        return np.stack([z.real, z.imag, 0 * z.real], -1)

    p = (hankel2(0, k * abs(place)) * turn).real
    u = (-1j * hankel2(1, k * abs(place)) * turn).real / (RHO0 * C0) * place / abs(place)
    record = porous_record(
        time, vectors(place), vectors(radius * way * np.pi / 2000), p, vectors(u)
    )
    record.attributes["extrusion"] = 0, 0, 0.01
    path = record.save(tmp_path / "record.h5")
    for source in path, compressed(path, "--fields", "none"):
        t, (got,) = heard(source, tmp_path, observers=[(0.6, 0.8, 0)])
        assert waveform_error(got, (hankel2(0, k) * np.exp(1j * k * C0 * t)).real) < 0.005


def test_uneven_steps_and_a_lower_fmax(tmp_path):
    steps = 8e-5 * (1 + 0.3 * np.sin(np.arange(500) / 17))
    path = wobbling_record(np.cumsum(steps), rings=7).save(tmp_path / "record.h5")
    for source in path, compressed(path, "--fmax", 1500, "--fields", "none"):
        assert worst_waveform(heard(source, tmp_path), tone_of(Multipole())) < 0.005


def test_geometry_at_every_sample_gives_what_a_steady_motion_gives(tmp_path):
    motion = dict(origin=(0.01, 0, 0), omega=(0, 100, 500), velocity=(0, 0, 0))
    steady = Multipole().record(records.sphere(rings=6), samples=200, motion=motion)
    sampled = replace(
        steady,
        centres=records.carried(steady.centres, motion, steady.time).astype("f4"),
        areas=turned(steady.areas, np.outer(steady.time, motion["omega"])).astype("f4"),
        motion=None,
    )
    _, want = heard(steady.save(tmp_path / "steady.h5"), tmp_path)
    _, got = heard(path := sampled.save(tmp_path / "sampled.h5"), tmp_path)
    assert max(map(waveform_error, got, want)) < 1e-3
    model = sp.Model(compressed(path))
    assert not model.surface.deforms  # single precision is no deformation
    rate = np.linalg.norm(motion["omega"])
    assert np.allclose(model.surface.motion.shaft_angles(steady.time), rate * steady.time, 0, 1e-5)


def test_geometry_that_never_changes_is_a_fixed_surface(tmp_path):
    record = Multipole().record(records.sphere(rings=5), samples=100)
    every = {name: np.tile(getattr(record, name), (100, 1, 1)) for name in ("centres", "areas")}
    model = compressed(replace(record, **every).save(tmp_path / "record.h5"))
    assert "fixed" in sonopod("info", model).stdout


def test_two_bodies_that_turn_opposite_ways_share_a_record(tmp_path):
    time = np.arange(500) * 5e-5
    sources = [Traveller(Orbit(r, w, 1.5 * w, time[-1]), 500) for r, w in ((0.1, 400), (0.2, -300))]
    parts = [around_orbit(source, time, rings=5) for source in sources]
    names = "centres", "areas", "p", "U", "rho"
    both = {name: np.concatenate([getattr(part, name) for part in parts], 1) for name in names}
    path = Record(time, **both, zone=np.repeat([0, 1], 50)).save(tmp_path / "record.h5")
    sound = heard(compressed(path, "--fields", "none"), tmp_path)
    assert worst_waveform(sound, lambda x, t: sum(one.heard(x, t) for one in sources)) < 0.005
    assert_promise(sound, heard(path, tmp_path))


def test_a_body_that_flies_off_is_followed(tmp_path):
    def climb(time):
        up = np.array([0, 0, 1.0])
        return [x[..., None] * up for x in (1500 * time**2, 3000 * time, 3000 + 0 * time)]

    time, ball, source = np.arange(700) * 5e-5, records.sphere(0.03, 5), Traveller(climb, 700)
    centres = ball["centres"] + climb(time)[0][:, None]
    surface = sp.Surface(centres[0], ball["areas"], motion=sp.Motion(unsteady=True))
    with sp.Recorder(tmp_path / "model", surface, AIR, 5e-5, fields=()) as recorder:
        for n in range(-4, 0):
            recorder.place(n * 5e-5, ball["centres"] + climb(np.array(n * 5e-5))[0], ball["areas"])
        for t, place, p, u in zip(time, centres, *source.fields(centres, time[:, None])):
            recorder.place(t, place, ball["areas"])
            recorder.push(t, P0 + p, u)
    sonopod("check", tmp_path / "model")
    assert worst_waveform(heard(tmp_path / "model", tmp_path), source.heard) < 0.005


@pytest.mark.parametrize("turns_later", [False, True])
def test_observers_that_fly_with_a_surface_that_does_not_turn(tmp_path, turns_later):
    """Nothing moves between them. The later turn comes after the first block of fwh."""
    velocity = np.array([90.0, 0, -40])
    source = Traveller(lambda t: [x[..., None] * velocity for x in (t, 1 + 0 * t, 0 * t)], 700)
    time, ball = np.arange(2000 if turns_later else 300) * 1e-4, records.sphere(0.03, 5)
    turns = np.outer(1e5 * np.maximum(time - 0.17, 0) ** 3 * turns_later, [0, 1, 0])
    centres = turned(ball["centres"], turns) + np.outer(time, velocity)[:, None]
    areas, motion = turned(ball["areas"], turns), sp.Motion(velocity=velocity)
    surface = sp.Surface(centres[0], areas[0], motion=motion)
    with sp.Recorder(tmp_path / "model", surface, AIR, 1e-4, fields=()) as recorder:
        for n, (p, u) in enumerate(zip(*source.fields(centres, time[:, None]))):
            if time[n] > 0.165:
                recorder.place(time[n], centres[n], areas[n])
            recorder.push(time[n], P0 + p, u)
    sonopod("check", tmp_path / "model")
    sound = heard(tmp_path / "model", tmp_path, "--observer-velocity", "90,0,-40")
    assert worst_waveform(sound, lambda x, t: source.heard(x + np.outer(t, velocity), t)) < 0.005


def test_a_body_that_strays_towards_the_proofs_observer_passes_the_check(tmp_path):
    time, ball = np.arange(400) * 5e-5, records.sphere(0.03, 7)
    towards = np.array([0.8, 0.48, 0.36])
    across = np.cross(ball["centres"][0] / 0.03, towards)  # one face leads the way
    tilt = across / np.linalg.norm(across) * np.arccos(ball["centres"][0] / 0.03 @ towards)
    centres, areas = (turned(ball[name], [tilt] * len(time)) for name in ("centres", "areas"))
    centres += np.outer(0.15 * np.sin(600 * time), towards)[:, None]
    p = P0 + np.random.default_rng(0).normal(size=centres.shape[:2])
    wall = Record(time, centres, areas, p, attributes=dict(c0=C0, rho0=RHO0, p0=P0, solid=1))
    compressed(wall.save(tmp_path / "record.h5"), "--fields", "none")


@pytest.mark.parametrize("fmax", [None, 1200])
def test_a_steady_surface_may_speed_up_and_then_deform(tmp_path, fmax):
    """Each change comes after windows have been written."""
    time, ball = np.arange(1500 if fmax is None else 3000) * 1e-4, records.sphere(0.15, 6)
    late, later = (np.maximum(time - share * time[-1], 0) for share in (0.55, 0.7))
    turns = np.outer(300 * time + 500 * late**2, [0, 0, 1])
    swell = 1 + 0.1 * (np.sin(500 * later) * np.tanh(300 * later) ** 3)[:, None, None]
    centres = turned(ball["centres"] * swell + (0.02, 0, 0), turns)
    areas = turned(ball["areas"] * swell**2, turns)
    surface = sp.Surface(centres[0], areas[0], motion=sp.Motion(omega=(0, 0, 300)))
    with sp.Recorder(tmp_path / "model", surface, AIR, 1e-4, fmax=fmax, fields=()) as recorder:
        for n, (p, u) in enumerate(zip(*Multipole().fields(centres, time))):
            if time[n] > 0.54 * time[-1]:
                recorder.place(time[n], centres[n], areas[n])
            recorder.push(time[n], P0 + p, u)
    sonopod("check", tmp_path / "model")
    assert worst_waveform(heard(tmp_path / "model", tmp_path), tone_of(Multipole())) < 0.005
    angles = sp.Model(tmp_path / "model").surface.motion.shaft_angles(time)
    assert np.abs(angles - turns[:, 2]).max() < 1e-4


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda r: replace(r, areas=r.areas[0]), "'areas' has the shape"),
        (lambda r: replace(r, centres=r.centres[:-1], areas=r.areas[:-1]), "'centres' has the"),
        (lambda r: replace(r, motion=dict(omega=(0, 0, 1))), "both"),
        (lambda r: r.centres[20, 3].fill(np.nan) or r, "not finite"),
        (lambda r: r.areas[20:].fill(0) or r, "never filled"),
        (lambda r: replace(r, centres=r.centres + 400 * r.time[:, None, None]), "Mach"),
    ],
)
def test_bad_geometry_is_refused(tmp_path, spoil, cause):
    path = spoil(wobbling_record(np.arange(40) * 1e-4, rings=4)).save(tmp_path / "record.h5")
    assert cause in sonopod("compress", path, "-o", tmp_path / "model", status=1).stderr
    assert not (tmp_path / "model").exists()


def test_the_band_ends_lower_where_a_surface_outgrows_its_planned_speed(tmp_path):
    time, ball = np.arange(-4, 400) * 2e-5, records.sphere(0.02, 4)
    turns = np.outer(Orbit(0.2, 0, 0.7 * C0 / 0.2, time[-1]).angle(time), [0, 0, 1])
    centres, areas = turned(ball["centres"] + (0.2, 0, 0), turns), turned(ball["areas"], turns)
    surface = sp.Surface(centres[0], areas[0], solid=True, motion=sp.Motion(unsteady=True))
    with sp.Recorder(tmp_path / "model", surface, AIR, 2e-5, fmax=5000, fields=()) as recorder:
        for t, *geometry in zip(time, centres, areas):
            recorder.place(t, *geometry)
            if t >= 0:
                recorder.push(t, np.full(32, P0))
    assert sp.Model(tmp_path / "model", end=0.002).fmax == 5000
    assert sp.Model(tmp_path / "model").fmax == pytest.approx(5250 * 1.3 / 1.77, 0.02)


def test_a_damaged_path_is_never_bridged(tmp_path):
    path = wobbling_record(np.arange(1300) * 1.25e-4, rings=4).save(tmp_path / "record.h5")
    log = compressed(path, "--fields", "none") / "0" / "log"
    stored = bytearray(log.read_bytes())
    stored[stored.rindex(b"\xb5rec\x11\x00") + 100] ^= 1
    log.write_bytes(stored)
    call = "fwh", tmp_path / "model", "--arc", "2,0,90,2", "-o", tmp_path / "far"
    assert "damaged" in sonopod(*call, status=1).stderr
    sonopod(*call, "--end", 0.08)


def test_placing_is_needed_for_an_unsteady_surface_and_refused_for_a_fixed_one(tmp_path):
    ball = records.sphere(rings=4)
    surface = sp.Surface(ball["centres"], ball["areas"], solid=True)
    with pytest.raises(sp.InputError, match="given as fixed"):
        sp.Recorder(tmp_path / "a", surface, AIR, 1e-4).place(0, **ball)
    free = replace(surface, motion=sp.Motion(unsteady=True))
    with pytest.raises(sp.InputError, match="has not been placed"):
        sp.Recorder(tmp_path / "b", free, AIR, 1e-4, fields=()).push(0, np.full(32, P0))

"""Spectra that follow a shaft, and the spectrogram."""
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import spectrogram
from sonopod import Model
from support.command import fwh, read_signals, read_table, sonopod
from support.moving import Orbit, turned
from support.records import C0, RHO0, acoustic_record, rotating_forces, sphere

TIME, MICS = np.arange(1200) * 1e-4, np.array([[3.0, 0, 4], [0, -12, 5]])
RAMP = Orbit(0.1, 400, 700, TIME[-1])
ORDERS = {2: 1.0, 6: 0.25}  # Pa at 1 m


def tones(distance, time):
    """A monopole at the origin that follows the ramp: p', and its integral in time."""
    fine = np.linspace(-0.05, 0.2, 200001)
    strength = sum(size * np.cos(order * RAMP.angle(fine) + 1) for order, size in ORDERS.items())
    integral = (np.cumsum(strength) - strength / 2) * (fine[1] - fine[0])
    return [np.interp(time - distance / C0, fine, x) / distance for x in (strength, integral)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """That monopole within a fixed sphere, and within one that turns with the shaft."""
    folder, ball = tmp_path_factory.mktemp("shaft"), sphere(0.05, rings=6)
    p, integral = (np.outer(x, np.ones(len(ball["centres"]))) for x in tones(0.05, TIME))
    u = (p / C0 + integral / 0.05)[..., None] / RHO0 * ball["centres"] / 0.05
    acoustic_record(TIME, ball, p, u).save(folder / "fixed.h5")
    turns = np.outer(RAMP.angle(TIME), [0, 0, 1])
    moving = {name: turned(ball[name], turns) for name in ("centres", "areas")}
    u = np.einsum("tf,tfk->tfk", (u * ball["centres"]).sum(-1), moving["centres"]) / 0.05**2
    acoustic_record(TIME, moving, p, u).save(folder / "turning.h5")
    sonopod("compress", folder / "turning.h5", "-o", folder / "model", "--fields", "none")
    np.savetxt(folder / "rpm.txt", [[0, 400 * 30 / np.pi], [TIME[-1], 700 * 30 / np.pi]])
    return folder


def assert_tones(folder, gain=1):
    hz, order, _, *levels = read_table(folder / "harmonics.csv").values()
    assert hz[0] == pytest.approx(550 / 2 / np.pi, 0.01)
    for mic, level in zip(MICS, levels):
        want = gain * np.array(list(ORDERS.values())) / np.linalg.norm(mic) / np.sqrt(2)
        assert level[[1, 5]] == pytest.approx(20 * np.log10(want / 2e-5), abs=0.02)
        assert np.delete(level, [1, 5]).max() < level[1] - 50
    whole, rest = (read_signals(folder / f"{name}.csv")[1] for name in ("pressure", "broadband"))
    assert (np.nanstd(rest, axis=1) < 3e-3 * np.nanstd(whole, axis=1)).all()


def test_a_table_of_rpm_gives_the_tones_of_a_fixed_surface(folder, tmp_path):
    fwh(folder / "fixed.h5", MICS, tmp_path, "--rpm-table", folder / "rpm.txt", "--blades", 2)
    assert_tones(tmp_path)
    call = "fwh", folder / "fixed.h5", "--observer", "1,0,0", "-o", tmp_path
    assert (
        "not both" in sonopod(*call, "--rpm", 1, "--rpm-table", folder / "rpm.txt", status=2).stderr
    )


def test_a_model_follows_its_own_shaft_alone_and_in_a_sum(folder, tmp_path):
    model = folder / "model"
    Model(model).fwh(MICS).write(tmp_path / "alone")
    assert_tones(tmp_path / "alone")
    fwh(model, MICS, tmp_path / "sum", model, "--flip", "1,0,0")
    assert_tones(tmp_path / "sum", gain=2)
    call = "fwh", model, model, "--delay", 0.01, "--observer", "1,0,0", "--blades", 2
    assert "no one shaft speed" in sonopod(*call, "-o", tmp_path / "apart", status=2).stderr


@pytest.mark.parametrize(
    "samples, options, found",
    [(300, (), True), (60, (), False), (300, ("--observer-velocity", "9,0,0"), False)],
)
def test_a_steady_rotor_has_harmonics_unasked_where_it_can(tmp_path, samples, options, found):
    rotor = rotating_forces([[0.1, 0, 0]], [[0, 0, 1]], 600, TIME[:samples])
    fwh(rotor.save(tmp_path / "rotor.h5"), MICS, tmp_path, *options)
    assert (tmp_path / "harmonics.csv").exists() == found


@pytest.mark.parametrize("speed", [1, 20], ids=["within its radius", "far"])
def test_observers_that_fly_with_a_rotors_geometry_hear_its_harmonics(tmp_path, speed):
    velocity, time = speed * np.array([0.6, 0, -0.8]), TIME[:300]
    rotor = rotating_forces([[0.1, 0, 0]], [[0, 0, 1]], -600, time, velocity=velocity)
    centres, areas = (turned(x, np.outer(time, [0, 0, -600])) for x in (rotor.centres, rotor.areas))
    centres += np.outer(time, velocity)[:, None]
    options, levels = ("--blades", 1, "--observer-velocity", ",".join(map(str, velocity))), []
    for record in rotor, replace(rotor, centres=centres, areas=areas, motion=None):
        fwh(record.save(tmp_path / "rotor.h5"), MICS, tmp_path, *options)
        levels.append(read_signals(tmp_path / "harmonics.csv")[1][2:, :2])
    assert levels[1] == pytest.approx(levels[0], abs=0.02)


def test_the_spectrogram_is_scipys_and_shows_the_ramp(folder, tmp_path):
    sound = Model(folder / "model").fwh(MICS)
    time, hz, density = sound.spectrogram(resolution=50)
    for pressure, got in zip(sound.pressure, density):
        known_hz, middles, want = spectrogram(pressure, 1e4, "hann", 200, 100)
        assert time == pytest.approx(sound.time[0] + middles) and hz[-1] == pytest.approx(4000)
        np.testing.assert_allclose(got, want[: len(hz)].T, 1e-6, 1e-16)
    sent = time - 5 / C0
    heard, tone = ~np.isnan(density[0, :, 0]), (400 + 300 * sent / TIME[-1]) / np.pi
    assert hz[density[0, heard].argmax(axis=1)] == pytest.approx(tone[heard], abs=26)

    fwh(folder / "model", MICS, tmp_path, "--spectrogram", "--resolution", 50)
    times, frequencies, *levels = read_table(tmp_path / "spectrogram.csv").values()
    assert times[:: len(hz)] == pytest.approx(time) and frequencies[: len(hz)] == pytest.approx(hz)
    want = 10 * np.log10(density * 75 / 4e-10).reshape(2, -1)
    np.testing.assert_allclose(levels, want, atol=0.01)
    assert sound.spectrogram()[1][1] == pytest.approx(1e4 / 128)

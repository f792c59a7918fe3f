"""FW-H against exact solutions and an independent computation."""
import json
from dataclasses import replace

import numpy as np
import pytest
import scipy.special

from support import records
from support.command import fwh, read_signals, read_table, sonopod
from support.promise import against_record, waveform_error
from support.records import C0, RHO0, Multipole

OBSERVERS = np.array([[0.7, 0.1, -0.2], [0, 0, 1.5], [-12, 9, 5], [0.1, -0.25, 0.1]])
LIMITS = dict(record=5e-4, model=5e-3)


def stored(record, folder, kind="record"):
    path = record.save(folder / "record.h5")
    if kind == "model":
        sonopod("compress", path, "-o", folder / "model", "--fields", "none")
    return folder / "model" if kind == "model" else path


def worst_error(source, observers, time, pressures, velocity=(0, 0, 0)):
    exact = source.fields(observers + np.outer(time, velocity)[:, None], time)[0].T
    return max(waveform_error(got, want) for got, want in zip(pressures, exact, strict=True))


@pytest.mark.parametrize("kind", LIMITS)
@pytest.mark.parametrize(
    "source",
    [
        Multipole(),
        Multipole(mach=(0.12, -0.16, 0.03)),
        Multipole(mach=(-0.2, 0.4, 0.4)),
        Multipole(mach=(0.4, 0.2, -0.4), axis=(0.6, 0, 0.8)),
    ],
    ids=["still", "mach 0.2", "mach 0.6", "dipole"],
)
def test_waveform_is_exact_to_the_ends(tmp_path, source, kind):
    path = stored(source.record(per_period=8), tmp_path, kind)
    time, pressures = fwh(path, OBSERVERS, tmp_path)
    assert worst_error(source, OBSERVERS, time, pressures) < LIMITS[kind]


def test_cells_are_filled_while_the_whole_surface_is_heard(tmp_path):
    record = Multipole().record(time=3.7 + np.arange(4000) / 3200)
    time, pressures = fwh(stored(record, tmp_path), OBSERVERS, tmp_path)
    assert np.allclose(np.diff(time), record.step, 1e-9, 0)
    for observer, pressure in zip(OBSERVERS, pressures):
        delays = np.linalg.norm(observer - record.centres, axis=1) / C0
        heard = (time >= record.time[0] + delays.max()) & (time <= record.time[-1] + delays.min())
        assert np.array_equal(np.isfinite(pressure), heard)
        assert abs(np.nanmean(pressure)) < 1e-9 * np.nanstd(pressure)
    assert worst_error(Multipole(), OBSERVERS, time, pressures) < 2e-5


@pytest.mark.parametrize("mach", [(0, 0, 0), (0.1, 0, -0.3)])
def test_broadband_agrees_with_the_reference_for_any_weights(tmp_path, mach):
    record = records.broadband(samples=600, spacing=0.04, mach=mach)
    observers = record.observers(radii=(3, 30), each=2)
    result = fwh(stored(record, tmp_path), observers, tmp_path, "--zones", "wall,bottom:-0.5")
    errors = against_record(record, observers, *result, zone_weights=[1, 0, -0.5])
    assert errors.band < 0.005 and errors.residual < -60


@pytest.mark.parametrize("levels", [(1, 0.01), (0.01, 1)], ids=["drop", "jump"])
@pytest.mark.parametrize("speed", [0, 1e-7], ids=["fixed", "creeping"])
def test_a_loud_wake_leaves_the_quiet_part_of_a_record_exact(tmp_path, levels, speed):
    """The record is longer than one block, and its level changes by 40 dB. Observers that creep
    hear the same, but through the code for moving ones."""
    record = records.broadband(samples=2000, spacing=0.05)
    change = scipy.special.expit((np.arange(2000) - 900) / 4)
    record = record.scaled(np.interp(change, (0, 1), levels))
    observers = record.observers(radii=(3, 30), each=1)
    options = "--observer-velocity", f"{speed},0,0"
    result = fwh(stored(record, tmp_path), observers, tmp_path, *options)
    assert against_record(record, observers, *result).quarter < 0.05


def test_zones_parts_and_threads_add_up(tmp_path):
    record = records.broadband(samples=300, spacing=0.04)
    record.zone_names = ["wall", "../top", "bottom"]
    path, observers = stored(record, tmp_path), record.observers(radii=(3,), each=300)
    _, whole = fwh(path, observers, tmp_path / "a", "--each-zone", "--threads", 1)
    _, threaded = fwh(path, observers, tmp_path / "b", "--threads", 3)
    zones = [
        read_signals(tmp_path / "a/zones" / zone / "pressure.csv")[1]
        for zone in ("wall", "___top.1", "bottom")
    ]
    parts = [read_signals(tmp_path / "a" / name)[1] for name in ("thickness.csv", "loading.csv")]
    for other in threaded, sum(parts):
        np.testing.assert_allclose(other, whole, rtol=0, atol=1e-8 * np.nanmax(whole))
    # The prediction past the record's ends is fitted to the zones that radiate.
    assert np.ptp((sum(zones) - whole)[:, 60:-60], axis=1).max() < 1e-5 * np.nanmax(whole)


@pytest.mark.parametrize("velocity", ["0,0,0", "20,0,0"])
def test_a_model_too_large_for_one_part(tmp_path, velocity):
    source = Multipole(frequency=3000, at=(0.02, 0, 0))
    record, path = source.record(records.sphere(0.6, rings=54), 3, 150), tmp_path / "model"
    sonopod("compress", stored(record, tmp_path), "-o", path, "--fields=none", "--nearest", 0.05)
    info = json.loads(sonopod("info", path, "--json").stdout)
    assert info["acoustic"]["equivalent_sources"] > 4096
    observers = np.array([[2.0, 1, 0], [0, -9, 5]])
    result = fwh(path, observers, tmp_path, "--observer-velocity", velocity)
    speed = np.array(velocity.split(","), float)
    assert worst_error(source, observers, *result, speed) < LIMITS["model"]


def test_thickness_is_the_mass_term_alone(tmp_path):
    record = Multipole().record()
    fwh(stored(record, tmp_path), OBSERVERS, tmp_path / "both")
    level = replace(record, p=np.full_like(record.p, records.P0))
    _, alone = fwh(stored(level, tmp_path), OBSERVERS, tmp_path / "mass")
    _, thickness = read_signals(tmp_path / "both/thickness.csv")
    np.testing.assert_allclose(thickness, alone, rtol=0, atol=1e-5 * np.nanmax(alone))


@pytest.mark.parametrize("kind", LIMITS)
def test_moving_observers(tmp_path, kind):
    source, velocity = Multipole(mach=(0, 0.2, 0)), (40, 0, -25)
    observers = np.array([[-3, 0.8, 2], [1, 1, 1]])
    path = stored(source.record(records.sphere(rings=10), per_period=8.3), tmp_path, kind)
    result = fwh(path, observers, tmp_path, "--observer-velocity", "40,0,-25")
    assert worst_error(source, observers, *result, velocity) < LIMITS[kind]


@pytest.mark.parametrize("mach", [(0, 0, 0), (0.2, 0, 0.2)])
def test_a_porous_surface_may_spin_and_drift_around_the_source(tmp_path, mach):
    source = Multipole(mach=mach)
    motion = dict(origin=(0.01, 0, 0), omega=(60.0, -90, 200), velocity=(0, 0.3, 0))
    record = source.record(records.sphere(rings=10), per_period=12, samples=300, motion=motion)
    result = fwh(stored(record, tmp_path), OBSERVERS[:3], tmp_path)
    assert worst_error(source, OBSERVERS[:3], *result) < LIMITS["record"]


def test_a_spinning_surface_carries_its_terms_from_block_to_block(tmp_path):
    motion = dict(origin=(0.01, 0, 0), omega=(60.0, -90, 200), velocity=(0, 0, 0))
    source = Multipole(mach=(0.2, 0, 0))
    record = source.record(records.sphere(rings=10), per_period=12, samples=4000, motion=motion)
    result = fwh(stored(record, tmp_path), OBSERVERS[:3], tmp_path)
    assert worst_error(source, OBSERVERS[:3], *result) < LIMITS["record"]


@pytest.mark.parametrize("kind", LIMITS)
def test_gutins_formula(tmp_path, kind):
    blades, radius, omega, thrust, drag, distance = 2, 0.8, 280.0, 900.0, 200.0, 2000.0
    record = records.rotating_forces(
        xyz=[[radius, 0, 0], [-radius, 0, 0]],
        forces=np.array([[0, drag, -thrust], [0, -drag, -thrust]]) / blades,
        omega=omega,
        time=np.arange(500) * 2e-4,
    )
    angles = np.radians([50, 95, 130])
    sonopod(
        "fwh",
        stored(record, tmp_path, kind),
        "--arc",
        f"{distance},50,50,1",
        "--arc",
        f"{distance},95,130,2",
        "--blades",
        blades,
        "-o",
        tmp_path,
    )
    _, _, passing, *levels = read_table(tmp_path / "harmonics.csv").values()
    for order in 1, 2, 3:
        n = order * blades
        load = drag * C0 / (omega * radius) - thrust * np.cos(angles)
        bessel = scipy.special.jv(n, n * omega * radius / C0 * np.sin(angles))
        rms = n * omega / (2 * np.sqrt(2) * np.pi * C0 * distance) * np.abs(load * bessel)
        got = np.array(levels)[:, passing == order].ravel()
        assert got == pytest.approx(20 * np.log10(rms / 2e-5), abs=0.05)


@pytest.mark.parametrize("omega, climb", [(150.0, 20.0), (40.0, -250.0)])
def test_thickness_noise_of_a_small_volume(tmp_path, omega, climb):
    """A compact volume V radiates rho0 V d^2/dt^2 of 1 / (4 pi r (1 - Mr))."""
    volume, observer = 1e-5, np.array([6.0, 0, -30])
    record = records.rotating_forces(
        [[1, 0, 0]], [[0, 0, 0]], omega, np.arange(400) * 2e-4, [volume], (0, 0, climb)
    )
    time, (got,) = fwh(stored(record, tmp_path), [observer], tmp_path)

    def potential(heard):
        emitted = heard
        for _ in range(200):
            angle = omega * emitted
            d = observer - np.c_[np.cos(angle), np.sin(angle), climb * emitted]
            r = np.linalg.norm(d, axis=1)
            emitted = heard - r / C0
        velocity = np.c_[-omega * np.sin(angle), omega * np.cos(angle), climb + 0 * angle]
        return 1 / (4 * np.pi * (r - (d * velocity).sum(axis=1) / C0))

    h = 2e-6
    want = (
        RHO0 * volume * (potential(time + h) - 2 * potential(time) + potential(time - h)) / h**2
    )
    assert waveform_error(got, want) < 1e-3


def test_a_blade_that_passes_close_by_within_a_sample(tmp_path):
    """Its near field reaches far above the band, and must not fold back into it."""
    spectra = []
    for per_turn in 30, 240:
        time = np.arange(16 * per_turn) * 2 * np.pi / (600 * per_turn)
        rotor = records.rotating_forces([[0.1, 0, 0]], [[0, 0, 1]], 600, time)
        _, (p,) = fwh(stored(rotor, tmp_path), [[0.1, 0, 0.015]], tmp_path)
        spectra.append(np.abs(np.fft.rfft(p[7 * per_turn : 13 * per_turn]))[6:72:6] / per_turn)
    assert spectra[0] == pytest.approx(spectra[1], rel=1e-4)


def test_a_rigid_ground_adds_the_image_source(tmp_path):
    source, observers = Multipole(mach=(0.2, 0, 0)), np.array([[2, 1, 0.3], [4, 0, -1]])
    image = replace(source, at=(*source.at[:2], -2 - source.at[2]))
    time, pressures = fwh(
        stored(source.record(), tmp_path), observers, tmp_path, "--ground", "5,5,-1,0,0,2"
    )
    exact = source.fields(observers, time)[0] + image.fields(observers, time)[0]
    assert max(map(waveform_error, pressures, exact.T)) < 1e-4


@pytest.mark.parametrize("speed", [0, 100])
def test_air_absorbs_along_the_path(tmp_path, speed):
    """ISO 9613-2, table 2: 22.9 dB/km in the 4 kHz band, at 20 degrees and 70%."""
    source = Multipole(frequency=10**3.6, at=(0, 0, 0))
    path = stored(source.record(records.sphere(0.02, 6), per_period=5, samples=8000), tmp_path)
    time, (got,) = fwh(
        path,
        [[200, 0, 0]],
        tmp_path,
        "--humidity",
        70,
        "--temperature",
        20,
        "--observer-velocity",
        f"{speed},0,0",
    )
    x = np.outer(200 + speed * time, [1, 0, 0])[:, None]
    # A receding observer hears a lower tone, but the air absorbs the one that it carries.
    want = source.fields(x, time)[0][:, 0] * 10 ** (-22.9e-3 * x[:, 0, 0] / 20)
    assert waveform_error(got, want) < 3e-3


@pytest.mark.parametrize("kind, error", [("record.h5", 1e-4), ("model", 1e-2)])
def test_net_mass_flux(tmp_path, kind, error):
    record = Multipole(strength=2e-3).record(per_period=8, samples=400)
    record.U += 0.5 * record.centres / 0.2
    sonopod("compress", stored(record, tmp_path), "-o", tmp_path / "model", "--fields", "none")
    done = sonopod("fwh", tmp_path / kind, "--observer", "3,0,0", "-o", tmp_path)
    assert "mass flux" in done.stdout
    summary = dict(zip(*read_table(tmp_path / "summary.csv").values()))
    assert summary["mean net mass flux (kg/s)"] == pytest.approx(
        RHO0 * 0.5 * 4 * np.pi * 0.04, 1e-4
    )
    mass = (record.rho * (record.U * record.areas).sum(axis=2)).sum(axis=1)
    assert summary["rms net mass flux (kg/s)"] == pytest.approx(mass.std(), error)


def test_an_uneven_time_step(tmp_path):
    steps = (1 + 0.3 * np.sin(np.arange(900) / 7)) / (400 * 24)
    record = Multipole().record(records.sphere(rings=10), time=np.cumsum(steps))
    assert (
        worst_error(
            Multipole(), OBSERVERS[:3], *fwh(stored(record, tmp_path), OBSERVERS[:3], tmp_path)
        )
        < 1e-3
    )


@pytest.mark.parametrize("method", ["pod", "dmd"])
def test_a_reduced_source_states_its_error(tmp_path, method):
    source = Multipole()
    sonopod(
        "compress",
        stored(source.record(per_period=8.3), tmp_path),
        "-o",
        tmp_path / "model",
        "--field-tolerance",
        1e-3,
    )
    call = "fwh", tmp_path / "model", "--observer", "2,1,0", "-o", tmp_path, "--from", method

    def stated(*options):
        return float(sonopod(*call, *options).stdout.split("acoustic stream:")[1].split()[0])

    if method == "pod":
        assert stated("--rank", 1) > 0.1
    assert stated("--rank", 2, *["--forecast", 0.05] * (method == "dmd")) < 0.1
    time, pressures = read_signals(tmp_path / "pressure.csv")
    assert time[-1] > 0.12 + 0.05 * (method == "dmd")
    assert worst_error(source, np.array([[2, 1, 0]]), time, pressures) < 5e-3

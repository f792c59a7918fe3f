"""Models that keep the sound as spherical waves: when they do, and that FW-H gives the same."""
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import scipy.spatial

import sonopod as package
from support import directive, records
from support.command import fwh, read_signals, read_table, sonopod
from support.promise import against_record, level_errors, waveform_error


def compress(record, folder, *options, name="model"):
    path = record.save(folder / "record.h5")
    sonopod("compress", path, "-o", folder / name, "--fields", "none", *options)
    return json.loads(sonopod("info", folder / name, "--json").stdout)


def both(folder, observers, *options):
    """Pressures from the model and from the record, which must have the same times."""
    (time, got), (times, want) = (
        fwh(folder / name, observers, folder / f"from {name}", *options)
        for name in ("model", "record.h5")
    )
    assert np.abs(np.isfinite(got).sum(axis=1) - np.isfinite(want).sum(axis=1)).max() <= 3
    _, ours, theirs = np.intersect1d(time, times, return_indices=True)
    assert len(ours) >= len(times) - 3
    return got[:, ours] + 0 * want[:, theirs], want[:, theirs]


def worst_waveform(got, want):
    return max(map(waveform_error, got, want))


@pytest.mark.parametrize(
    "mach, gap", [((0, 0, 0), 0.3), ((0.3, -0.2, 0.35), 0.6)], ids=["still", "flow"]
)
def test_a_dipole_is_exact_to_both_ends(tmp_path, mach, gap):
    source = records.Multipole(mach=mach, axis=(0.6, 0, 0.8))
    record = source.record(records.sphere(rings=24), samples=300)
    assert compress(record, tmp_path, "--nearest", gap * record.radius)["acoustic"]["waves"] > 0
    observers = record.observers((1.01 + gap, 3, 1000))
    time, got = fwh(tmp_path / "model", observers, tmp_path)
    assert worst_waveform(got, source.fields(observers, time)[0].T) < 5e-3


def test_thickness_is_the_sound_of_the_net_mass_flux(tmp_path):
    """For a small surface that is the record's own."""
    source = records.Multipole(frequency=20, at=(0, 0, 0), mach=(0.2, 0, 0))
    record = source.record(records.sphere(rings=20), samples=300)
    assert compress(replace(record, U=record.U + 0.01 * record.centres), tmp_path)["acoustic"][
        "waves"
    ]
    both(tmp_path, record.observers((30, 1000)))
    folders = [tmp_path / f"from {name}" for name in ("model", "record.h5")]
    got, want = (read_signals(folder / "thickness.csv")[1] for folder in folders)
    assert worst_waveform(got, want) < 0.01
    got, want = (dict(zip(*read_table(folder / "summary.csv").values())) for folder in folders)
    fluxes = [name for name in want if "flux" in name]
    assert len(fluxes) == 2
    for name in fluxes:
        assert float(got[name]) == pytest.approx(float(want[name]), 1e-3)


@pytest.fixture(scope="module")
def wake(tmp_path_factory):
    """Three zones, one of which a wake crosses, with a stream of several windows."""
    folder = tmp_path_factory.mktemp("wake")
    record = records.broadband(samples=900, spacing=0.02, step=2e-4, mach=(0, 0, -0.1))
    info = compress(record, folder, "--nearest", 2 * record.radius)
    assert info["acoustic"]["wave_parts"] == 3 and info["acoustic"]["windows"] > 2
    return record, folder, info


def test_distant_microphones_halve_the_model(wake, tmp_path):
    record, _, far = wake
    near = compress(record, tmp_path)
    assert near["acoustic"]["waves"] == 0 and far["acoustic"]["equivalent_sources"] == 0
    assert far["bytes"] < 0.5 * near["bytes"]


@pytest.mark.parametrize("zones", ["wall,top,bottom", "wall,top", "bottom"])
def test_the_promise_holds_for_each_choice_of_zones(wake, tmp_path, zones):
    record, folder, _ = wake
    observers = record.observers((3.01, 8, 100), each=3)
    time, got = fwh(folder / "model", observers, tmp_path, "--zones", zones)
    weights = [name in zones for name in record.zone_names]
    assert against_record(record, observers, time, got, zone_weights=weights).hold()


@pytest.mark.parametrize(
    "options",
    [
        ["--mirror", "0.9,0,0,-1,0,0,-1"],
        ["--copies", 3, "--axis", "0.5,0,0,0,0,1"],
        ["--observer-velocity", "40,10,0"],
        ["--start", 0.05, "--end", 0.12],
    ],
    ids=lambda options: options[0],
)
def test_options_act_as_on_the_record(wake, options):
    _, folder, _ = wake
    got, want = both(folder, [(-3, 2, 1), (-0.5, -1.5, 0.4)], *options)
    assert worst_waveform(got, want) < 0.01


def test_a_damaged_model_names_times_that_work(wake, tmp_path):
    _, folder, _ = wake
    log = bytearray((folder / "model" / "0" / "log").read_bytes())
    (tmp_path / "model" / "0").mkdir(parents=True)
    (tmp_path / "model" / "0" / "tail").write_bytes((folder / "model" / "0" / "tail").read_bytes())
    log[log.index(b"\xb5rec\x05\x00\x05\x00") + 500] ^= 1
    (tmp_path / "model" / "0" / "log").write_bytes(log)
    done = sonopod("check", tmp_path / "model", status=1)
    start, _, end, _ = (done.stdout + done.stderr).split("far field:")[1].split()[:4]
    options = [(3, 2, 1)], tmp_path / "far", "--start", start, "--end", end
    assert np.array_equal(fwh(tmp_path / "model", *options)[1], fwh(folder / "model", *options)[1])


def band_errors(folder, observers, fmax):
    got = package.Model(folder / "model").fwh(observers)
    times = np.where(np.isfinite(got.pressure), got.time, np.nan)
    spans = np.c_[np.nanmin(times, axis=1), np.nanmax(times, axis=1)]
    want = fwh(folder / "record.h5", observers, folder)
    return level_errors((got.time, got.pressure), want, spans, fmax)


def test_a_long_record_has_no_seams(tmp_path):
    """It is radiated in pieces. A step between them would drown a quadrupole's faint low bands."""
    record = directive.lateral_quadrupole(seed=1, samples=directive.PERIOD)
    info = compress(record, tmp_path, "--nearest", record.radius)
    assert info["acoustic"]["waves"] > 0
    assert band_errors(tmp_path, record.observers((100,), each=60), info["fmax"]).max() <= 0.1
    checked = re.findall(r"worst band.*: (\S+) dB", sonopod("check", tmp_path / "model").stdout)
    assert max(map(float, checked)) == pytest.approx(info["acoustic"]["band_error"], abs=0.003)


def test_a_slender_surface_has_waves_from_the_default_distance(tmp_path):
    """Wave packets along a tilted pipe that is open at one end."""
    surface = records.cylinder(0.1, 0.8, 0.02)
    kept, turn = surface["zone"] < 2, scipy.spatial.transform.Rotation.from_rotvec([0.5, 0.9, 0])
    surface = dict(
        zone=surface["zone"][kept],
        centres=turn.apply(surface["centres"][kept]),
        areas=turn.apply(surface["areas"][kept]),
    )
    z, cycles = np.linspace(-0.3, 0.3, 16)[:, None], np.fft.rfftfreq(directive.PERIOD)
    packet = np.exp(
        -2j * np.pi * cycles * z / (0.8 * records.C0 * directive.STEP) - (z / 0.15) ** 2
    )
    fluxes = np.fft.irfft(np.fft.rfft(directive.noise(3)) * packet)
    record = directive.monopoles(surface, turn.apply(z * [0, 0, 1]), fluxes, samples=700)
    info = compress(record, tmp_path)
    assert info["acoustic"]["wave_parts"] > 2

    faces, nearest = scipy.spatial.KDTree(record.centres), 1.002 * info["acoustic"]["nearest"]
    rng = np.random.default_rng(0)
    observers = np.r_[rng.uniform(-0.7, 0.7, (150, 3)), turn.apply([(0, 0, -0.7), (0, 0, 0.7)])]
    observers = observers[faces.query(observers)[0] > nearest]
    for _ in range(40):
        gap, face = faces.query(observers)
        observers += (record.centres[face] - observers) * (1 - nearest / gap)[:, None]
    observers = observers[faces.query(observers)[0] > 0.999 * nearest]
    assert len(observers) > 100
    assert band_errors(tmp_path, observers, info["fmax"]).max() <= 0.1


@pytest.mark.parametrize("samples", [12, 40])
def test_a_record_of_a_few_samples_passes_its_check(tmp_path, samples):
    record = records.Multipole().record(records.sphere(rings=20), samples=samples)
    assert compress(record, tmp_path)["acoustic"]["waves"] > 0
    assert "holds" in sonopod("check", tmp_path / "model").stdout


def test_the_user_learns_that_waves_lack_the_split_at_the_faces(tmp_path):
    record = records.Multipole(axis=(0, 0, 1)).record(records.sphere(rings=20), samples=200)
    assert compress(record, tmp_path)["acoustic"]["waves"]
    compress(record, tmp_path, "--nearest", 0.1 * record.radius, name="sources")
    waves, sources, out = (tmp_path / name for name in ("model", "sources", "out"))
    for inputs, told in ([waves], True), ([sources], False), ([sources, waves], True):
        printed = sonopod("fwh", *inputs, "--observer", "0,1,3", "-o", out).stdout
        summary = dict(zip(*read_table(out / "summary.csv").values()))
        assert ("Thickness is here the net mass flux's" in printed) == told
        assert summary["thickness and loading from waves (1 or 0)"] == told
        sonopod("hemisphere", *inputs, "--radius", 3, "--spacing", 90, "-o", out)
        assert ("loading (dB re 20 uPa)" not in read_table(out / "hemisphere.csv")) == told
    with pytest.warns(UserWarning, match="net mass flux") as caught:
        assert np.isfinite(package.Model(waves).fwh([0, 1, 3]).loading).any()
    assert caught[0].filename == __file__

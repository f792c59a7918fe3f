"""Error bars, the level against time, and the centre and axis of the tables."""
import re

import numpy as np
import pytest
import sonopod as package

from support import records
from support.bodies import Line, line_record
from support.command import fwh, read_signals, read_table, sonopod
from support.histories import point_source

DB = " (dB re 20 uPa)"
STEP = 1e-4


def level(mean_square):
    return 10 * np.log10(mean_square / 4e-10)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("errors")
    record = records.broadband(samples=400, spacing=0.05).save(folder / "record.h5")
    sonopod("compress", record, "-o", folder / "model")
    return folder / "model"


def test_a_tone_has_a_narrow_interval_and_noise_a_wide_one(tmp_path):
    noise = np.random.default_rng(3).standard_normal(4000)
    signal = noise + 10 * np.sin(2 * np.pi * 1000 * STEP * np.arange(4000))
    record = point_source(1e-3 * signal, STEP).save(tmp_path / "record.h5")
    fwh(record, [[1, 0, 0]], tmp_path, "--rpm", 15000, "--interval", 0.01)
    for name in "third_octaves", "spl", "harmonics":
        levels, errors = (read_table(tmp_path / f"{name}{end}.csv") for end in ("", "_error"))
        assert list(levels) == list(errors)
        hz, error = errors["frequency (Hz)"], errors["m0" + DB]
        assert np.array_equal(hz, levels["frequency (Hz)"])
        assert error[np.abs(hz - 1000).argmin()] < 0.1 and np.median(error) > 1
    # The variance of a tone's mean square in white noise is 4 tone noise / samples.
    table = read_table(tmp_path / "levels_error.csv")
    exact = 1.96 * 10 / np.log(10) * np.sqrt(4 * 50 / 4000) / 51
    assert table["OASPL (dB)"] == pytest.approx(exact, rel=0.25)
    assert table["needed time (s)"] == pytest.approx(0.4 * (exact / 0.01) ** 2, rel=0.5)


def test_the_level_follows_a_sound_that_grows(tmp_path):
    time = STEP * np.arange(4000)
    signal = (1 + time / 0.4) * np.sin(2 * np.pi * 1000 * time) * np.sqrt(2)
    record = point_source(signal, STEP).save(tmp_path / "record.h5")
    done = sonopod("fwh", record, "--observer", "1,0,0", "--start", 0, "-o", tmp_path)
    assert re.search(r"For \+-0.5 dB the record needs \S+ s more", done.stdout)
    at, (history,) = read_signals(tmp_path / "level_history.csv")
    _, (so_far,) = read_signals(tmp_path / "level_so_far.csv")
    grown = 1 + (at - 1 / records.C0) / 0.4
    assert np.isfinite(history).sum() >= 30
    assert np.nanmax(np.abs(history - level(grown**2))) < 0.05
    assert np.abs(so_far - level((grown**2 + grown + 1) / 3))[2:].max() < 0.1


def test_an_observer_on_the_axis_has_an_azimuth_of_zero(tmp_path, model):
    sonopod("fwh", model, "--observer", "0,0,-10", "--centre", "1e-7,2e-7,0", "-o", tmp_path)
    assert read_table(tmp_path / "levels.csv")["azimuth (deg)"] == [0]


def test_tables_measure_from_the_given_centre_and_axis(tmp_path, model):
    origin = "--centre", "0.3,0,0.1", "--polar-axis", "2,0,0"
    sonopod("fwh", model, "--arc", "2,30,150,3", "--observer", "0.3,0,3.1", *origin, "-o", tmp_path)
    table = read_table(tmp_path / "levels.csv")
    assert table["distance (m)"] == pytest.approx([2, 2, 2, 3])
    assert table["polar angle (deg)"] == pytest.approx([30, 90, 150, 90])
    assert table["azimuth (deg)"] == pytest.approx([0, 0, 0, 90])
    gain = table["OASPL at 1 m" + DB] - table["OASPL" + DB]
    assert gain == pytest.approx(20 * np.log10([2, 2, 2, 3]), abs=1e-3)

    sound = package.Model(model).fwh(np.transpose([table[f"{k} (m)"] for k in "xyz"]))
    sound.write(tmp_path / "python", centre=(0.3, 0, 0.1), polar_axis=(2, 0, 0))
    for name, values in list(read_table(tmp_path / "python/levels.csv").items())[1:]:
        assert values == pytest.approx(table[name], abs=1e-3)
    overall, errors = sound.overall(), read_table(tmp_path / "levels_error.csv")
    assert overall.level == pytest.approx(table["OASPL" + DB], abs=1e-3)
    assert overall.error == pytest.approx(errors["OASPL (dB)"], rel=1e-2)
    assert overall.needed == pytest.approx(errors["needed time (s)"], rel=1e-2)


@pytest.mark.parametrize("axis", ["0,0,0", "1,0,0,-2,0,0", "1,0"])
def test_an_axis_without_angles_is_refused(tmp_path, model, axis):
    call = "fwh", model, "--observer", "3,0,0", "--polar-axis", axis, "-o", tmp_path
    assert "--polar-axis needs" in sonopod(*call, status=2).stderr


def test_the_centre_of_a_2d_body_is_a_line(tmp_path):
    record = line_record(Line(strength=1e-5), per_period=10, samples=300).save(tmp_path / "r.h5")
    fwh(record, [[1, 4, 7]], tmp_path, "--centre", "1,0,-3")
    table = read_table(tmp_path / "levels.csv")
    assert table["distance (m)"] == pytest.approx(4)
    gain = table["OASPL at 1 m" + DB] - table["OASPL" + DB]
    assert gain == pytest.approx(10 * np.log10(4), abs=1e-3)


def test_the_level_of_a_few_periods_of_a_tone_is_steady(tmp_path):
    signal = np.sin(2 * np.pi * 280 * STEP * np.arange(280))
    fwh(point_source(signal, STEP).save(tmp_path / "r.h5"), [[1, 0, 0]], tmp_path)
    _, history = read_table(tmp_path / "level_history.csv").values()
    heard = history[np.isfinite(history)]
    assert len(heard) > 16 and heard == pytest.approx(level(0.5), abs=0.15)


def test_rounding_errors_beside_a_pure_tone_do_not_make_it_noise(tmp_path):
    record = records.Multipole(2000, at=(0.03, -0.02, 0)).record(
        records.sphere(0.1, 6), samples=2400
    )
    sonopod("fwh", record.save(tmp_path / "r.h5"), "--sphere", "1,200", "-o", tmp_path)
    assert read_table(tmp_path / "levels_error.csv")["OASPL (dB)"].max() < 0.01


@pytest.mark.xfail(strict=True, reason="a peak of noise within one bin passes for a tone")
def test_the_interval_covers_a_peak_of_noise_that_the_record_does_not_resolve(tmp_path):
    rng, hz = np.random.default_rng(1), np.fft.rfftfreq(20_000, STEP)
    gain = 1e-3 * np.sqrt(0.002 + 1 / (1 + ((hz - 1000) / 20) ** 2))
    signal = np.fft.irfft(np.fft.rfft(rng.standard_normal(20_000)) * gain)
    sonopod("compress", point_source(signal, STEP).save(tmp_path / "r.h5"), "-o", tmp_path / "m")
    sound = package.Model(tmp_path / "m").fwh([1, 0, 0])
    pieces = [sound.overall(spectrum_range=(t, t + 0.02)) for t in np.arange(0.01, 1.97, 0.02)]
    whole = sound.overall().level
    assert np.mean([abs(one.level - whole) <= one.error for one in pieces]) >= 0.9

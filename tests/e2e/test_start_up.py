"""Levels leave out a start-up, and nothing else."""
import re
from dataclasses import replace

import numpy as np
import pytest

from support import histories, records
from support.command import fwh, read_signals, read_table, sonopod
from support.histories import point_source, pulse

DB, STEP, SAMPLES = " (dB re 20 uPa)", 1e-4, 3000
TONE = np.sqrt(2) * np.sin(2 * np.pi * np.arange(SAMPLES) / 40)


def level(signal):
    return 10 * np.log10(signal.var() / 4e-10)


def hear(folder, signal, *options):
    """The OASPL, and the first sample of `signal` that it counts. The record holds the signal and
    its negative in turn, so that the point source can radiate any mean."""
    record = point_source(np.r_[signal, np.zeros(99), -signal[::-1], np.zeros(99)], STEP)
    path = record.samples(slice(len(signal))).save(folder / "r.h5")
    time, _ = fwh(path, [[0, 1, 0]], folder, *options)
    table = read_table(folder / "levels.csv")
    return table["OASPL" + DB][0], round((table["counted from (s)"][0] - time[0]) / STEP)


@pytest.mark.parametrize("kind", histories.WITHOUT_START_UP)
def test_a_sound_without_a_start_up_counts_whole(tmp_path, kind):
    for samples in 400, 1500, 6000:
        rng = np.random.default_rng(samples)
        assert hear(tmp_path, histories.WITHOUT_START_UP[kind](rng, samples))[1] == 0


@pytest.mark.parametrize("kind", histories.WITH_START_UP)
def test_a_start_up_does_not_set_the_level(tmp_path, kind):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        sound = histories.steady(rng, SAMPLES)
        got, first = hear(tmp_path, histories.WITH_START_UP[kind](rng, SAMPLES, sound))
        assert first < 0.7 * SAMPLES and got == pytest.approx(level(sound[first:]), abs=0.3)


@pytest.mark.parametrize("height", [0.3, 10, 1e5])
@pytest.mark.parametrize("samples", [200, SAMPLES])
def test_spikes_of_any_height(tmp_path, height, samples):
    got, _ = hear(tmp_path, TONE[:samples] + max(height, 200 / samples) * pulse(samples, 15))
    assert got == pytest.approx(level(TONE), abs=0.2)


def test_a_faint_spike_in_a_short_record(tmp_path):
    assert hear(tmp_path, TONE[:120] + 0.4 * pulse(120, 15))[1] > 15


@pytest.mark.parametrize("samples", [400, SAMPLES])
@pytest.mark.parametrize("late", [True, False])
def test_ringing_behind_louder_slow_sound(tmp_path, samples, late):
    """As of a wake that reaches the surface at the record's end, or swings throughout."""
    share = np.arange(samples) / samples
    slow = 8 * (share**12 if late else np.sin(5 * np.pi * share))
    sound = 0.5 * TONE[:samples] + slow
    got, first = hear(tmp_path, sound + 8 * np.exp(-share / 0.04) * np.sin(np.arange(samples)))
    assert 0.12 < first / samples < 0.4 and got == pytest.approx(level(sound[first:]), abs=0.1)


@pytest.mark.parametrize("at", [300, 1400, 2800])
def test_a_later_pulse_counts_after_a_start_up(tmp_path, at):
    sound = TONE + 30 * pulse(SAMPLES, at)
    got, first = hear(tmp_path, sound + 30 * pulse(SAMPLES, 15))
    assert 20 < first < 150 and got == pytest.approx(level(sound[first:]), abs=0.05)


@pytest.mark.parametrize("options", [("--start", 0), ("--spectrum-range", "0,1")])
def test_the_user_overrides_it(tmp_path, options):
    signal = TONE + 100 * pulse(SAMPLES, 15)
    assert hear(tmp_path, signal, *options) == (pytest.approx(level(signal), abs=0.05), 0)


def test_signals_stay_whole_and_centred_on_the_steady_sound(tmp_path):
    signal = TONE + 3000 * np.exp(-(((np.arange(SAMPLES) - 25) / 5) ** 2))
    hear(tmp_path, signal, "--rpm", 15000)
    time, (pressure,) = read_signals(tmp_path / "pressure.csv")
    assert len(time) >= SAMPLES - 2 and pressure.max() == pytest.approx(3000, 0.02)
    assert abs(pressure[-2000:].mean()) < 0.01
    assert read_signals(tmp_path / "harmonics.csv")[1][-1, 0] == pytest.approx(
        level(TONE), abs=0.05
    )


def test_a_resolution_beyond_the_rest_names_the_start_up(tmp_path):
    path = point_source(TONE + 100 * pulse(SAMPLES, 15), STEP).save(tmp_path / "r.h5")
    call = "fwh", path, "--observer", "0,1,0", "--resolution", 3.35, "-o", tmp_path
    assert "start-up" in sonopod(*call, status=1).stderr


@pytest.fixture(scope="module")
def jolted(tmp_path_factory):
    """A monopole whose top zone alone is jolted at the start, and the steady one."""
    folder = tmp_path_factory.mktemp("jolted")
    steady = records.Multipole().record(records.cylinder(spacing=0.05), samples=800)
    jolt = np.outer(pulse(800, 15), steady.zone == 1)
    sonopod(
        "compress",
        replace(steady, p=steady.p + 10 * jolt).save(folder / "r.h5"),
        "-o",
        folder / "model",
    )
    return folder / "model", steady.save(folder / "steady.h5")


def test_observers_and_zones_count_alike(tmp_path, jolted):
    call = "--observer", "0,0,3", "--observer", "30,0,0", "--each-zone", "-o"
    done = sonopod("fwh", jolted[0], *call, tmp_path / "got")
    sonopod("fwh", jolted[1], *call, tmp_path / "want")
    whole = read_table(tmp_path / "got/levels.csv")
    start = float(re.search(r"count from (\S+) s", done.stdout)[1])
    assert start == pytest.approx(whole["counted from (s)"][0], 1e-5)
    assert np.ptp(whole["counted to (s)"] - whole["counted from (s)"]) < 1e-3
    for part in ".", "zones/wall", "zones/top":
        got, want = (read_table(tmp_path / name / part / "levels.csv") for name in ("got", "want"))
        assert got["counted from (s)"] == pytest.approx(whole["counted from (s)"], abs=1e-3)
        assert got["OASPL" + DB] == pytest.approx(want["OASPL" + DB], abs=0.15)


def test_the_report_says_from_when_it_counts(tmp_path, jolted):
    sonopod("report", jolted[0], "--observer", "0,0,3", "-o", tmp_path / "page.html")
    fwh(jolted[1], [[0, 0, 3]], tmp_path)
    page = (tmp_path / "page.html").read_text("utf-8")
    shown = float(re.search(r"(?s)<th>OASPL</th>.*?<td>mic1</td><td>([^<]*)", page)[1])
    assert shown == pytest.approx(read_table(tmp_path / "levels.csv")["OASPL" + DB][0], abs=0.15)
    assert "they count from" in page and "These levels leave out a start-up" in page


def test_a_given_share_is_left_out_of_the_levels_alone(tmp_path):
    got, first = hear(
        tmp_path, TONE * np.where(np.arange(SAMPLES) < 700, 1.2, 1), "--start-up", 0.25
    )
    assert first == pytest.approx(SAMPLES / 4, abs=2) and got == pytest.approx(
        level(TONE), abs=0.05
    )
    call = "fwh", tmp_path / "r.h5", "--observer", "0,1,0", "--start-up", 1, "-o", tmp_path
    assert "share" in sonopod(*call, status=2).stderr


def test_a_start_up_that_one_observer_of_many_hears_longer(tmp_path):
    """A monopole's jolt, and a dipole along z that rings on. Twenty observers are in its node."""
    time, surface = STEP * np.arange(1200), records.sphere(0.03, 4)
    steady = records.Multipole(250, at=(0, 0, 0))
    ringing = records.Multipole(500, at=(0, 0, 0), axis=(0, 0, 1))
    heard = [abs(one.amplitudes(np.array([[0, 0, 3.0]]))[0][0]) for one in (steady, ringing)]
    gains = (1 + 30 * pulse(1200, 15), 3 * heard[0] / heard[1] / (1 + np.exp((time - 0.02) / 2e-3)))
    parts = [
        [(field.T * gain).T for field in one.fields(surface["centres"], time)]
        for one, gain in zip((steady, ringing), gains)
    ]
    path = records.acoustic_record(time, surface, *map(sum, zip(*parts))).save(tmp_path / "r.h5")
    fwh(path, [[0, 0, 3]], tmp_path, "--arc", "3,0,342,20", "--arc-axes", "1,0,0,0,1,0")
    levels = read_table(tmp_path / "levels.csv")["OASPL" + DB]
    assert np.ptp(levels) < 0.2

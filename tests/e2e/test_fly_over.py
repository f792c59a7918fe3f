"""LAmax, SEL, PNLT and EPNL of an observer who passes a tone."""
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
import sonopod as package

from support.command import read_table, sonopod
from support.histories import point_source
from support.records import C0

STEP, SPEED, HEIGHT, START = 2e-4, 5, 10, -50


def test_the_levels_of_a_passing_tone(tmp_path):
    time = STEP * np.arange(100_000)
    record = point_source(np.sqrt(200) * np.sin(2 * np.pi * 1000 * time), STEP)
    sonopod("compress", record.save(tmp_path / "record.h5"), "-o", tmp_path / "model")
    call = "fwh", tmp_path / "model", "--observer", f"{START},0,{HEIGHT}", "-o", tmp_path
    call += "--observer-velocity", f"{SPEED},0,0", "--fly-over", "aeroplane"
    done = sonopod(*call)
    _, la_max, sel, pnltm, epnl, _ = (x[0] for x in read_table(tmp_path / "fly_over.csv").values())
    assert f"EPNL {epnl:.1f} EPNdB" in done.stdout

    # At 1 kHz, the A-weighted level and the PNL are the level itself, and a lone tone adds 20/3 dB.
    square = 100 / (HEIGHT**2 + (START + SPEED * time) ** 2) / 4e-10
    kept = np.exp(-STEP)
    slow = scipy.signal.lfilter([1 - kept], [1, -kept], square, zi=square[:1])[0]
    assert la_max == pytest.approx(10 * np.log10(slow.max()), abs=0.1)
    heard = square[time > np.hypot(START, HEIGHT) / C0 + 0.5][:-1250]
    assert sel == pytest.approx(10 * np.log10(heard.sum() * STEP), abs=0.1)
    assert pnltm == pytest.approx(la_max + 20 / 3, abs=0.3)
    loud = slow[slow > slow.max() / 10].sum() * STEP / 10
    assert epnl - pnltm == pytest.approx(10 * np.log10(loud / slow.max()), abs=0.1)

    # 14 CFR Part 36, A36.3.7.5 and 6, from the means over half seconds that end at `ends`.
    dates, levels = read_table(tmp_path / "la_slow.csv").values()
    ends = np.round((dates + 0.75) / STEP).astype(int)
    means = [square[end - 2500 : end].mean() for end in ends]
    by_rule = 10 * np.log10(scipy.signal.lfilter([0.39347], [1, -0.60653], means))
    # The rule starts from silence, which takes a few seconds to be forgotten.
    assert levels[9:] == pytest.approx(by_rule[9:], abs=0.1)

    sound = package.Model(tmp_path / "model").fwh([START, 0, HEIGHT], None, (SPEED, 0, 0))
    assert sound.fly_over("aeroplane").epnl == pytest.approx(epnl, abs=1e-3)
    assert np.isnan(sound.fly_over("aeroplane", spectrum_range=(0, 12)).epnl).all()
    assert "needs 2 s or more" in sonopod(*call, "--spectrum-range", "1,2", status=1).stderr


@pytest.mark.parametrize("flying", [False, True])
def test_a_short_record_gives_the_levels_of_a_long_one(tmp_path, flying):
    """Two tones whose Doppler shifts cross bands, over a ground and through absorbing air. Either
    the observer moves, or the source."""
    time, velocity = 4e-4 * np.arange(25_000), np.array([50.0, 0, 0])
    signal = 30 * np.sin(2 * np.pi * 230 * time) + 10 * np.sin(2 * np.pi * 570 * time)
    record = point_source(signal, time[1])
    if flying:
        record = replace(record, motion=dict(velocity=-velocity))
    heard = "--observer", "-240,10,-30", "--ground", "0,0,-31.2,0,0,1", "--humidity", 20
    heard += "--fly-over", "helicopter", "--observer-velocity", f"{velocity[0] * (not flying)},0,0"
    tables = []
    for name, part in ("long", slice(None)), ("short", slice(3000, 3750)):
        path = record.samples(part).save(tmp_path / "record.h5")
        done = sonopod("fwh", path, *heard, "-o", tmp_path / name)
        assert ("along the pass" in done.stdout) == (name == "short")
        tables.append(np.ravel(list(read_table(tmp_path / name / "fly_over.csv").values())[1:]))
    assert tables[1] == pytest.approx(tables[0], abs=0.2)


def test_a_short_record_without_its_start_up(tmp_path):
    """Its first half is too loud, which observers who pass do not find by themselves."""
    time = STEP * np.arange(1000)
    tone = np.sqrt(200) * np.sin(2 * np.pi * 1000 * time)
    record = point_source(tone * (1 + 5 / (1 + np.exp((time - 0.05) / 2e-3))), STEP)
    sonopod("compress", record.save(tmp_path / "record.h5"), "-o", tmp_path / "model")
    whole = package.Sum([package.Model(tmp_path / "model")])
    levels = whole.fly_over("aeroplane", [[START, 0, HEIGHT], [START, HEIGHT, 0]], (SPEED, 0, 0))
    exposure = 100 / (SPEED * HEIGHT) * 2 * np.arctan((-START - SPEED / 4) / HEIGHT) / 4e-10
    assert levels.sel == pytest.approx([10 * np.log10(exposure)] * 2, abs=0.1)
    for observer, velocity, cause in ([5, 0, 9], 5, "closest approach"), (
        [-9, 0, 9],
        0,
        "must pass",
    ):
        with pytest.raises(package.InputError, match=cause):
            whole.fly_over("aeroplane", observer, (velocity, 0, 0))

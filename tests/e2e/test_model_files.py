"""Stored models: damage, and commands that must not destroy one."""
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import records
from support.command import fwh, sonopod

OBSERVERS = np.array([[1.0, 0.2, 0.1], [0, -8, 5]])


@pytest.fixture(scope="module")
def sound_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    record = records.Multipole().record(records.sphere(rings=6), samples=4000)
    sonopod("compress", record.save(folder / "record.h5"), "-o", folder / "model")
    return folder / "model"


@pytest.fixture
def model(sound_model, tmp_path):
    return Path(shutil.copytree(sound_model, tmp_path / "model"))


def rewrite(path, change):
    path.write_bytes(change(path.read_bytes()))


def flip(data, index):
    return data[:index] + bytes([data[index] ^ 4]) + data[index + 1 :]


def acoustic_windows(data):
    return [found.start() for found in re.finditer(b"\xb5rec\x05\x00\x03\x00", data)]


@pytest.mark.parametrize("offset", [20, 70], ids=["header", "payload"])
def test_the_times_around_damage_stay_usable(model, sound_model, tmp_path, offset):
    rewrite(model / "0" / "log", lambda data: flip(data, acoustic_windows(data)[3] + offset))
    report = sonopod("check", model, status=1).stderr
    times = re.search(r"far field: (\S+) to (\S+) s, (\S+) to (\S+) s", report).groups()
    refusal = sonopod("fwh", model, "--observer", "1,0,0", "-o", tmp_path / "far", status=1)
    assert "damaged" in refusal.stderr
    for start, end in times[:2], times[2:]:
        got, want = (
            fwh(folder, OBSERVERS, tmp_path / "far", "--start", start, "--end", end)[1]
            for folder in (model, sound_model)
        )
        assert np.array_equal(got, want, equal_nan=True)
    sonopod("pod", model, "--field", "p", "-o", tmp_path / "pod")


def test_every_flipped_bit_is_noticed(model):
    rng = np.random.default_rng(0)
    for path in model / "0" / "log", model / "0" / "tail":
        sound = path.read_bytes()
        for index in [*rng.integers(len(sound), size=25), 0, 9, 30, len(sound) - 1]:
            path.write_bytes(flip(sound, index))
            assert re.search("damaged|version", sonopod("check", model, status=1).stderr)
        path.write_bytes(sound)


@pytest.mark.parametrize("name", ["log", "tail"])
@pytest.mark.parametrize("share", [0, 0.01, 0.8])
def test_a_truncated_model_is_refused(model, tmp_path, name, share):
    rewrite(model / "0" / name, lambda data: data[: int(share * len(data))])
    for call in ["info"], ["check"], ["reconstruct", "-o", tmp_path / "back.h5"]:
        assert re.search("damaged|truncated", sonopod(*call, model, status=1).stderr)


def test_a_torn_last_record_is_ignored(model):
    before = sonopod("info", model).stdout
    rewrite(model / "0" / "log", lambda data: data + data[acoustic_windows(data)[1] :][:80])
    assert re.findall("time.*", sonopod("info", model).stdout) == re.findall("time.*", before)
    sonopod("check", model)


def test_newer_and_foreign_models(model, tmp_path):
    rewrite(model / "0" / "log", lambda data: data[:8] + b"\x03" + data[9:])
    assert "format version 3" in sonopod("info", model, status=1).stderr
    (model / "0" / "log").write_text("Time = 0.1\n" * 20)
    assert "not a sonopod file" in sonopod("info", model, status=1).stderr
    assert "not a sonopod model" in sonopod("info", tmp_path, status=1).stderr


def test_compress_overwrites_nothing_and_leaves_nothing_half_made(model, tmp_path):
    record = records.Multipole().record(records.sphere(rings=4), samples=900)
    path, before = record.save(tmp_path / "record.h5"), (model / "0" / "log").read_bytes()
    assert "never overwritten" in sonopod("compress", path, "-o", model, status=1).stderr
    assert (model / "0" / "log").read_bytes() == before
    assert sorted(path.name for path in model.iterdir()) == ["0", "tables"]
    too_high = sonopod("compress", path, "-o", tmp_path / "new", "--fmax", 1500, status=1)
    assert "resolves up to 1280 Hz" in too_high.stderr
    record.p[800, 3] = np.nan
    refusal = sonopod("compress", record.save(path), "-o", tmp_path / "new", status=1)
    assert "nan" in refusal.stderr.lower() and not (tmp_path / "new").exists()


@pytest.mark.parametrize("output", ["keep", "nope/../keep", "nope/../empty", "empty/a/b", "link"])
def test_a_failed_compress_removes_only_what_it_made(tmp_path, output):
    record = records.Multipole().record(records.sphere(rings=4), samples=900)
    record.p[800, 3] = np.nan
    path = record.save(tmp_path / "record.h5")
    (tmp_path / "empty").mkdir()
    (tmp_path / "keep").mkdir()
    (tmp_path / "keep" / "notes").write_text("thesis")
    (tmp_path / "link").symlink_to("empty")
    before = sorted(tmp_path.rglob("*"))
    sonopod("compress", path, "-o", tmp_path / output, status=1)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_killed_compress_leaves_no_model_and_can_be_repeated(tmp_path):
    record = records.Multipole().record(records.sphere(rings=4), samples=40000)
    call = "compress", record.save(tmp_path / "record.h5"), "-o", tmp_path / "model"
    with subprocess.Popen(["sonopod", *call, "--threads", "1"]) as job:
        while job.poll() is None and not any(
            acoustic_windows(log.read_bytes())[1:] for log in tmp_path.glob("model/**/log")
        ):
            pass
        job.kill()
    assert job.returncode == -9
    assert "not a sonopod model" in sonopod("check", tmp_path / "model", status=1).stderr
    sonopod(*call, "--end", record.time[499])
    assert "500 samples" in sonopod("info", tmp_path / "model").stdout


def test_info_sets_against_the_tolerance_only_what_it_covers(sound_model):
    p, U, rho = re.findall(r"error \S+ ?.* in d/dt .*", sonopod("info", sound_model).stdout)
    for line in p, U:
        assert float(re.search(r"d/dt (\S+) \(tolerance 0.01\)", line)[1]) <= 0.01
    assert re.match(r"error \S+ \(tolerance 0.01\), in d/dt \S+ \(no tolerance\)", rho)

"""Restarts, kills and edits: the record holds all that the solver has written."""
import os
import shutil

import numpy as np
import pytest
from cases import STEP, TOLERANCE, assert_reaches, assert_whole, difference, entry, run_with_edit

KILLS = int(os.environ.get("SONOPOD_KILLS", 2))


def test_restarts_on_other_decompositions_with_purged_times(case, plain):
    for ranks, steps in ((1, 100), (2, 150), (2, 250), (1, 400)):
        if ranks != case.ranks:
            case.decompose(ranks)
        log = case.run(steps=steps, every=50, extra="purgeWrite 1;")
        assert ("continued from" in log) == (steps > 100)
    assert_whole(case, plain)


def test_only_the_latest_time_keeps_the_running_pod(case):
    for steps in 900, 1000:
        case.run(steps=steps, every=100)
        kept = [time for time in case.times() if (time / "uniform/noise.sonopod-modes").exists()]
        assert kept == case.times()[-1:]


def test_ten_restarts_add_little_to_the_model(case, tmp_path):
    unbroken = case.copy(tmp_path / "unbroken")
    unbroken.run(steps=1100)
    for steps in range(100, 1200, 100):
        case.run(steps=steps)
    assert case.info()["samples"] == unbroken.info()["samples"]
    assert difference(case.sound(), unbroken.sound()) < TOLERANCE
    assert case.info()["bytes"] < 1.15 * unbroken.info()["bytes"]


def test_a_restart_with_the_collated_file_handler(case, plain):
    case.write(
        "system/decomposeParDict", "numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }"
    )
    case.tool("decomposePar", "-fileHandler", "collated")
    case.ranks = 2
    for steps in (200, 400):
        case.control(entry(), steps=steps)
        log = case.tool(*case.command(), "-fileHandler", "collated")
    assert "continued from" in log
    assert_whole(case, plain)


def test_a_restart_from_an_earlier_time(case, plain):
    case.run(steps=330)
    case.run(extra=f"startFrom startTime; startTime {100 * STEP:g};")
    assert_whole(case, plain)


def test_a_halved_step_continues_the_record(case, plain):
    case.run(steps=200)
    case.run(extra=f"deltaT {STEP / 2};")
    assert_reaches(case, 400)
    # The solver itself is more accurate with the shorter step.
    assert difference(case.sound(), plain.reference) < 0.15


def test_a_step_that_grows_too_long_is_reported(case):
    case.run(entry("fMax 8000;"), steps=100)
    log = case.run(entry("fMax 8000;"), steps=200, extra=f"deltaT {2 * STEP};")
    assert "too long for fMax" in log


def test_an_adjusted_step_restarts_from_a_rounded_time(case, plain):
    adjusted = f"""adjustTimeStep yes; maxCo 1; deltaT {STEP / 10}; maxDeltaT {STEP * 1.0371};
        timePrecision 4;"""
    case.run(steps=220, extra=adjusted)
    assert "continued from" in case.run(extra=adjusted)
    assert difference(case.sound(), plain.reference) < 0.03


def test_a_missing_checkpoint_leaves_a_gap_that_is_reported(case):
    case.run(steps=200)
    case.run("", steps=300)
    case.run(steps=500)
    assert "gap" in case.fwh(status=1)
    case.fwh("--end", 200 * STEP)


def test_a_changed_surface_is_not_joined_to_the_record(case):
    case.run(steps=100)
    other = entry(surface="type sphere; centre (0 0 0); radius 0.26; spacing 0.06;")
    assert "the surface has changed" in case.run(other, steps=200)
    ends = [stretch["end"] / STEP for stretch in case.info()["stretches"]]
    assert ends == pytest.approx([100, 200], abs=5)


@pytest.mark.parametrize(
    "after, edited",
    [
        (entry(), {"extra": "stopAt writeNow;"}),
        (entry(), {"extra": "stopAt noWriteNow;"}),
        (entry(), {"steps": 110}),
        (entry("enabled false;"), {"steps": 150}),
        ("", {"steps": 150}),
        (entry(f"timeEnd {131 * STEP:g};"), {"steps": 150}),
    ],
    ids=["writeNow", "noWriteNow", "lowered endTime", "disabled", "removed", "timeEnd"],
)
def test_an_edit_that_ends_the_record_keeps_its_last_steps(case, plain, after, edited):
    run_with_edit(case, entry(), after, **edited)
    assert_reaches(case, 130)
    assert difference(case.sound(), plain.reference) < TOLERANCE
    assert (case.model / "tables/p/singular_values.csv").exists()


@pytest.mark.parametrize(
    "ranks, extra, said",
    [
        (1, "tolerance 1;", "keeps its surface, medium, band and tolerances"),
        (1, "tolerence 1;", "is ignored: unknown keyword"),
        (2, "writeControl writeTime;", ""),
        (1, "executeControl writeTime;", "is ignored: executeControl"),
        (1, "triggerStart 3; controlMode trigger;", "is ignored: unknown keyword"),
        (1, "timeStart 1;", ""),
        (1, "tables { a 1; }", "is ignored: 'tables'"),
        (2, "observers { a { place (1 1 1); } }", "is ignored: unknown keyword 'place'"),
    ],
)
def test_other_edits_leave_the_record_whole(case, plain, ranks, extra, said):
    case.decompose(ranks)
    log = run_with_edit(case, entry(), entry(extra))
    assert "Re-reading object controlDict" in log and said in log
    assert_whole(case, plain)


def test_the_checkpoint_is_written_before_every_field(case):
    """Whatever the entries are called, since OpenFOAM writes in the order of a hash of names."""
    names = ["a", "noise", "region0", "zz"]
    case.run("".join(entry(name=name) for name in names), steps=20, every=10)
    for folder in case.times()[1:]:
        saved = [(folder / f"uniform/{name}.sonopod").stat().st_mtime_ns for name in names]
        fields = [file.stat().st_mtime_ns for file in folder.iterdir() if file.is_file()]
        assert len(fields) >= 7 and max(saved) <= min(fields)


def is_complete(folder):
    files = [folder / name for name in ("p", "U", "T", "rho", "phi", "U_0", "phi_0")]
    return all(file.exists() and file.read_bytes().endswith(b"*** //\n") for file in files)


@pytest.mark.parametrize("seed", range(KILLS))
def test_kill_and_restart(case, plain, seed):
    random = np.random.default_rng(seed)
    case.decompose(1 + seed % 2)
    case.control(entry(), every=10)
    case.kill_in_mid_run(random.integers(8, 25), random.uniform(0, 0.03))

    folders = [case.times(rank) for rank in range(case.ranks)]
    for folder in sum((times[1:] for times in folders), []):
        if any(path.is_file() for path in folder.iterdir()):
            assert (folders[0][0].with_name(folder.name) / "uniform/noise.sonopod").exists()
    # The user removes a time that the solver left half written.
    whole = min(sum(map(is_complete, times[1:])) for times in folders)
    for times in folders:
        for folder in times[whole + 1 :]:
            shutil.rmtree(folder)
    assert_reaches(case, 10 * whole)
    assert "continued from" in case.run()
    assert_whole(case, plain)

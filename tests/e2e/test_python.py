"""The Python package, as installed from a wheel into an empty folder."""
import ctypes
import gc
import importlib
import itertools
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
from support import command
from support.modal import WAVES, relative_error, singular_values, wave_pressure, wave_record
from support.records import C0, P0, RHO0, Multipole

CORE = Path(__file__).resolve().parents[2] / "core"
FIRST_CORE = min(os.sched_getaffinity(0))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Built from a copy of the sources, which is gone before the package is used."""
    folder = tmp_path_factory.mktemp("wheel")
    sources = shutil.copytree(CORE, folder / "core", ignore=shutil.ignore_patterns("build"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    quick = os.environ | {"CMAKE_BUILD_TYPE": "Debug"}
    subprocess.run(
        [*pip, "wheel", *offline, "-w", folder, sources / "python"], check=True, env=quick
    )
    shutil.rmtree(sources)
    wheels = list(folder.glob("*.whl"))
    subprocess.run([*pip, "install", *offline, "--target", folder / "site", *wheels], check=True)
    return folder / "site"


@pytest.fixture(scope="module")
def sonopod(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.delenv("SONOPOD_LIBRARY", raising=False)
        # Other tests may have imported the installed package.
        for name in [name for name in sys.modules if name.split(".")[0] == "sonopod"]:
            patch.delitem(sys.modules, name)
        package = importlib.import_module("sonopod")
    assert Path(package.__file__).is_relative_to(site) and (site / "sonopod/py.typed").exists()
    return package


def record_model(sonopod, record, folder, **settings):
    surface = sonopod.Surface(
        record.centres, record.areas, record.zone, record.zone_names or ["all"]
    )
    medium = sonopod.Medium(C0, RHO0, P0, record.flow)
    with sonopod.Recorder(folder, surface, medium, record.step, **settings) as recorder:
        for sample in zip(record.time, record.p, record.U, record.rho):
            recorder.push(*sample)
    return sonopod.Model(folder)


def test_the_structures_match_the_headers(sonopod, tmp_path):
    lines = [f'#include "{path}"' for path in (CORE / "include/sonopod").glob("*.h")]
    lines += ["#include <stddef.h>"]
    facts = []
    for name, kind in sonopod._c.STRUCTS.items():
        if name != "source":
            facts.append(f"sizeof(sonopod_{name}) == {ctypes.sizeof(kind)}")
        for member, _ in kind._fields_:
            facts.append(f"offsetof(sonopod_{name}, {member}) == {getattr(kind, member).offset}")
    lines += [f'_Static_assert({fact}, "{fact}");' for fact in facts]
    (tmp_path / "layout.c").write_text("\n".join(lines))
    subprocess.run(
        ["cc", "-fsyntax-only", "-I", CORE / "include", tmp_path / "layout.c"], check=True
    )


def test_the_example(site, tmp_path):
    example = [sys.executable, CORE / "python/examples/monopoles.py"]
    output = subprocess.check_output(example, cwd=tmp_path, env={"PYTHONPATH": site}, text=True)
    assert float(re.search(r"error (\S+)%", output)[1]) < 0.5
    assert "1130." in output and (tmp_path / "monopoles.png").stat().st_size > 50000


def test_spectra_leave_out_a_start_up(sonopod, tmp_path):
    steady = Multipole().record(samples=800)
    record = steady.scaled(1 + 100 * np.exp(-((np.arange(800) / 20) ** 2)))
    sound, want = (
        record_model(sonopod, one, tmp_path / name).fwh([(3, 1, 2)])
        for name, one in (("started", record), ("steady", steady))
    )
    assert sound.counted_from[0] > sound.time[40] and want.counted_from[0] == want.time[0]
    assert sound.psd(50)[1].sum() == pytest.approx(want.psd(50)[1].sum(), 0.02)
    assert sound.psd(50, spectrum_range=(0, np.inf))[1].sum() > 10 * want.psd(50)[1].sum()


def test_sound_and_spectra(sonopod, tmp_path):
    source = Multipole()
    record = source.record()
    model, observers = record_model(sonopod, record, tmp_path / "model"), record.observers(each=1)
    sound = model.fwh(dict(zip("abc", observers)))
    time, pressures = command.fwh(tmp_path / "model", observers, tmp_path / "sound")
    np.testing.assert_allclose(sound.time, time)
    np.testing.assert_allclose(sound.pressure, pressures, atol=1e-5 * np.nanmax(pressures))
    np.testing.assert_allclose(sound.thickness + sound.loading, sound.pressure, atol=1e-7)
    heard = np.isfinite(sound.pressure[0])
    exact = source.fields(observers[:1], sound.time[heard])[0][:, 0]
    assert relative_error(sound.pressure[0, heard], exact - exact.mean()) < 0.005
    frequency, density = sound.psd(resolution=1 / (64 * sound.step))
    want = scipy.signal.welch(sound.pressure[0, heard], 1 / sound.step, np.hanning(64))
    np.testing.assert_allclose(frequency, want[0][: len(frequency)])
    assert density[0].sum() == pytest.approx(want[1].sum(), 0.01)
    assert model.from_pod(2).fwh(dict(zip("abc", observers))).band_error(sound) < 0.2
    sound.write(tmp_path / "written")
    assert list(command.read_table(tmp_path / "written/psd.csv")) == ["frequency", *sound.names]


def test_decompositions_and_reconstruction(sonopod, tmp_path):
    record = wave_record()
    model = record_model(sonopod, record, tmp_path / "model", field_tolerance=1e-4)
    pod, dmd = model.pod("U", 4, whole_spectrum=True), model.dmd("p", forecast=0.01)
    sigma = singular_values(record, record.U)
    np.testing.assert_allclose(pod.sigma[:6], sigma[:6], rtol=1e-3)
    assert pod.modes.shape == (4, len(record.areas), 3) and pod.rank("energy:0.9999")[0] == 6
    missed = model.misfit(pod.expansion.first_terms(2)).l2_error
    assert missed == pytest.approx(np.linalg.norm(sigma[2:]) / np.linalg.norm(sigma), 1e-3)
    np.testing.assert_allclose(dmd.frequency, [0] + [wave[0] for wave in WAVES], rtol=1e-5)
    first = wave_pressure(record.centres, np.zeros(1), WAVES[:1])[0]
    np.testing.assert_allclose(dmd.modes[1].real, first, atol=1e-3)
    assert len(dmd.expansion.time) == 700
    spod = model.spod("p", [310, 2500], modes=1)
    assert spod.eigenvalues[0, 0] > 1000 * spod.eigenvalues[1, 0] and spod.modes.shape[:2] == (2, 1)

    top, times = model.zones(["top"]).from_dmd(), np.array([0.01234, 0.05])
    del model
    gc.collect()
    rate = wave_pressure(record.centres[record.zone == 1], times, rate=True)
    assert relative_error(top.reconstruct("p", times, derivative=True), rate) < 2e-3
    assert relative_error(top.reconstruct("U"), record.U[:, record.zone == 1]) < 2e-3


def test_python_threads_work_at_once_while_the_count_changes(sonopod, tmp_path):
    def work(name):
        model = record_model(sonopod, record, tmp_path / str(name))
        return model.fwh([(3, 1, 2)]).pressure, model.pod("p", 4).sigma[:4]

    record = wave_record(samples=200)
    want, counts = work("alone"), itertools.cycle((1, 7))
    with ThreadPoolExecutor(3) as threads:
        jobs = [threads.submit(work, name) for name in range(6)]
        while wait(jobs, timeout=0.001).not_done:
            sonopod.set_threads(next(counts))
    sonopod.set_threads(0)
    for job in jobs:
        for got, wanted in zip(job.result(), want):
            np.testing.assert_allclose(got, wanted, atol=1e-5 * np.nanmax(wanted))


@pytest.mark.parametrize(
    "limit", [["env", "OMP_NUM_THREADS=1"], ["taskset", "-c", str(FIRST_CORE)]]
)
def test_a_limit_of_one_core_starts_no_threads(sonopod, site, tmp_path, limit):
    record_model(sonopod, wave_record(samples=100), tmp_path / "model")
    script = "import os, sonopod; sonopod.Model('model').fwh([(3, 1, 2)]); "
    script += "print(len(os.listdir('/proc/self/task')))"
    call = [*limit, sys.executable, "-c", script]
    assert int(subprocess.check_output(call, cwd=tmp_path, env={"PYTHONPATH": site})) == 1


def test_failures_are_exceptions(sonopod, tmp_path):
    record = wave_record(samples=40)
    model = record_model(sonopod, record, tmp_path / "model", fields=["p"])
    fresh = sonopod.Recorder(tmp_path / "fresh", model.surface, model.medium, record.step)
    for kind, cause, call in [
        (OSError, "nothing", lambda: sonopod.Model(tmp_path / "nothing")),
        (OSError, "never overwritten", lambda: record_model(sonopod, record, tmp_path / "model")),
        (ValueError, "between", lambda: sonopod.Model(tmp_path / "model", start=5)),
        (ValueError, "shape", lambda: fresh.push(0, record.p[0, 1:], record.U[0])),
        (ValueError, "is nan", lambda: fresh.push(0, record.p[0] * np.nan, record.U[0])),
        (ValueError, "not recorded", lambda: model.pod("magU")),
        (ValueError, "was not recorded", lambda: model.reconstruct("U")),
        (ValueError, "sigma:SHARE", lambda: model.pod("p", "most")),
        (ValueError, "wall, top, bottom", lambda: model.fwh([5, 0, 0], zones=["lid"])),
        (ValueError, "inside", lambda: model.fwh([0, 0, 0])),
    ]:
        with pytest.raises(kind, match=cause) as caught:
            call()
        assert isinstance(caught.value, sonopod.Error)

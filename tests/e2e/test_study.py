"""`study`, and `fwh` from a POD or a DMD."""
import re

import numpy as np
import pytest
from support.command import fwh, read_table, sonopod
from support.modal import singular_values
from support.records import Multipole, broadband


def test_study_tables_agree_with_numpy_and_fwh(tmp_path):
    record, model, out = broadband(samples=300, spacing=0.04), tmp_path / "model", tmp_path / "out"
    sonopod("compress", record.save(tmp_path / "r.h5"), "-o", model, "--field-tolerance", 1e-4)
    sonopod("study", model, "-o", out, "--observer", "-2,0,1", "--max-rank", 60)
    needed, errors = read_table(out / "modes_needed.csv"), read_table(out / "errors.csv")
    assert len(needed["rank"]) == 6 * 4 and len(errors["rank"]) == 4 * 4
    sigma = singular_values(record, record.p)
    rank = np.searchsorted(np.cumsum(sigma), 0.95 * sigma.sum()) + 1
    assert needed["rank"][0] == errors["rank"][0] == rank
    want = np.linalg.norm(sigma[rank:]) / np.linalg.norm(sigma)
    assert errors["l2_error"][0] == pytest.approx(want, 0.01)

    integrals, area = read_table(out / "integrals.csv"), np.linalg.norm(record.areas, axis=1)
    np.testing.assert_allclose(
        integrals["magU model"], np.linalg.norm(record.U, axis=2) @ area, 1e-4
    )
    rmse = np.sqrt(np.mean((integrals["p POD 95%"] - integrals["p model"]) ** 2))
    assert errors["integral_rmse"][0] == pytest.approx(rmse, 0.01)

    (tmp_path / "mic").write_text("m,-2,0,1")
    options = "--observers", tmp_path / "mic", "--from", "pod", "--rank", "sigma:0.95"
    stated = re.search(
        r"acoustic stream: (\S+) dB", sonopod("fwh", model, "-o", tmp_path, *options).stdout
    )
    assert read_table(out / "far_field.csv")["band_error_dB"][0] == pytest.approx(
        float(stated[1]), 0.01
    )
    for name in "singular_values", "integrals", "contours", "far_field":
        assert (out / f"{name}.png").stat().st_size > 20000


def test_study_of_a_short_run_at_rest_and_its_refusals(tmp_path):
    record, model = Multipole(strength=0).record(samples=24), tmp_path / "model"
    sonopod("compress", record.save(tmp_path / "r.h5"), "-o", model)
    assert "Warning" not in sonopod("study", model, "-o", tmp_path / "out").stderr
    assert not read_table(tmp_path / "out/errors.csv")["rank"].any()
    assert (
        "inside"
        in sonopod("study", model, "-o", tmp_path / "x", "--observer", "0,0,0", status=1).stderr
    )
    assert (
        "--observer"
        in sonopod("study", model, "-o", tmp_path / "x", "--observer", "1", status=2).stderr
    )
    assert not (tmp_path / "x").exists()


def test_forecast_sound_is_the_monopole(tmp_path):
    source = Multipole(frequency=410)
    record, observer = source.record(per_period=9.3, samples=200), np.array([[1.0, 2.0, 0.5]])
    sonopod("compress", record.save(tmp_path / "r.h5"), "-o", tmp_path / "model")
    time, (p,) = fwh(tmp_path / "model", observer, tmp_path, "--from", "dmd", "--forecast", 0.05)
    exact, later = source.fields(observer, time)[0][:, 0], time > record.time[-1] + 0.01
    assert later.sum() > 150 and np.std((p - exact)[later]) < 0.01 * np.std(exact)

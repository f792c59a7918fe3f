"""A model of each format opens whole: its sound, its fields, its geometry and its POD."""
from pathlib import Path

import numpy as np
import pytest

import sonopod as package
from support import records
from support.command import fwh, sonopod
from support.promise import waveform_error
from support.stored_models import KINDS, POLE, tone

FIXTURES = Path(__file__).parents[1] / "fixtures"
OBSERVERS = np.array([[1.0, 0.2, 0.1], [0, -8, 5]])
MODELS = {"format1": tone} | {f"format2/{name}": make for name, (make, _) in KINDS.items()}


@pytest.mark.parametrize("name", [name for name, make in MODELS.items() if make is tone])
def test_the_tone(tmp_path, name):
    time, pressures = fwh(FIXTURES / name, OBSERVERS, tmp_path)
    for got, want in zip(pressures, POLE.fields(OBSERVERS, time)[0].T):
        assert waveform_error(got, want) < 5e-3


@pytest.mark.parametrize("name", MODELS)
def test_the_proof_and_the_fields(tmp_path, name):
    assert "proof: holds" in sonopod("check", FIXTURES / name).stdout
    sonopod("reconstruct", FIXTURES / name, "-o", tmp_path / "back.h5")
    back, record = records.Record.load(tmp_path / "back.h5"), MODELS[name]()
    assert np.abs(back.centres - record.centres).max() < 1e-5
    for field in "p", "U", "rho":
        got, want = getattr(back, field), getattr(record, field)
        assert np.linalg.norm(got - want) < 0.012 * np.linalg.norm(want - want.mean(axis=0))


@pytest.mark.parametrize("name", ["format1", "format2/modes"])
def test_the_pod(name):
    record = tone()
    weighted = (record.p - record.p.mean(axis=0)) * np.linalg.norm(record.areas, axis=1) ** 0.5
    want = np.linalg.svd(weighted, compute_uv=False)
    got = package.Model(FIXTURES / name).pod("p", rank=2).sigma
    assert got[1] / got[0] == pytest.approx(want[1] / want[0], 0.01)

"""Whether a surface is well placed: faults are found, and clean records have none."""
import json
from dataclasses import replace

import numpy as np
import pytest
import sonopod
from sonopod.findings import Untrusted
from sonopod.report_findings import shaded
from sonopod.report_plots import spectrum

from support import eddies, records
from support.command import sonopod as command
from support.records import C0, P0, RHO0, Multipole

COARSE = records.cylinder(spacing=0.05)
SPIN = dict(origin=(0.0, 0.0, 0.0), omega=(0.0, 0.0, 300.0), velocity=(0.0, 0.0, 0.0))


def model_of(record, folder, cell_sizes=None, **settings):
    surface = sonopod.Surface(
        record.centres,
        record.areas,
        record.zone,
        record.zone_names or ["all"],
        motion=sonopod.Motion(**record.motion or {}),
        cell_sizes=cell_sizes,
    )
    medium = sonopod.Medium(C0, RHO0, P0, record.flow)
    with sonopod.Recorder(folder, surface, medium, record.step, **settings) as recorder:
        for sample in zip(record.time, record.p, record.U, record.rho):
            recorder.push(*sample)
    return sonopod.Model(folder)


def sum_of(sources, surface, samples=200, step=2e-4):
    time = np.arange(samples) * step
    fields = zip(*(source.fields(surface["centres"], time) for source in sources))
    return records.acoustic_record(time, surface, *map(sum, fields))


def warnings(found):
    return {line.kind for line in found.lines if line.warning}


def doubts(found, hz):
    return {one.kind for one in found.untrusted if one.low <= hz < one.high}


def tone(source, **options):
    return source.record(records.sphere(rings=8), samples=120, **options)


CLEAN = {
    "monopole": lambda: tone(Multipole()),
    "loud compact monopole": lambda: tone(Multipole(20, strength=0.1)),
    "compact dipole by the surface": lambda: tone(Multipole(20, (0.1, 0, 0), axis=(0, 0, 1))),
    "compact quadrupole": lambda: sum_of(
        [Multipole(60, (0, 0, z), axis=(0, 0, z), strength=0.01) for z in (-0.02, 0.02)],
        records.sphere(rings=8),
    ),
    "convected monopole": lambda: tone(Multipole(200, mach=(0.3, 0.2, 0))),
    "convected dipole": lambda: tone(Multipole(50, mach=(0, 0, 0.5), axis=(1, 0, 0))),
    "turning surface": lambda: tone(Multipole(), motion=SPIN),
    "broadband": lambda: records.broadband(200, 0.05, 2e-4, with_wake=False),
}


@pytest.mark.parametrize("name", CLEAN)
def test_sound_alone_has_no_fault(tmp_path, name):
    found = model_of(CLEAN[name](), tmp_path / "model").findings()
    assert not warnings(found) and not found.eddies.any()
    assert {one.kind for one in found.untrusted} <= {"unresolved"}
    assert found.lines[0].text.startswith("No fault")
    if "monopole" in name:
        assert found.bands["monopole"][found.bands["level"].argmax()] > 0.7


def test_a_slowly_changing_potential_flow_has_no_eddies(tmp_path):
    time, surface = np.arange(120) * 1e-2, records.sphere(rings=6)
    distance = np.linalg.norm(surface["centres"], axis=1)[:, None]
    moment = 0.2 * (1 + 0.5 * np.sin(2 * np.pi * 3 * time))
    along = surface["centres"][:, 2:] / distance
    shape = (np.array([0, 0, 1]) - 3 * along * surface["centres"] / distance) / distance**3
    u = moment[:, None, None] * shape
    unsteady = np.outer(np.gradient(moment, time), along / distance**2)
    p = -RHO0 * (unsteady + (u**2).sum(axis=-1) / 2)
    found = model_of(records.acoustic_record(time, surface, p, u), tmp_path / "model").findings()
    assert not found.eddies.any()


def test_cells_and_faces_limit_the_band(tmp_path):
    record = Multipole(800, mach=(0.2, 0, 0)).record(COARSE, samples=100)
    model = model_of(record, tmp_path / "model", cell_sizes=[0.01, 0.03, 0.02])
    found, speed = model.findings(), 0.8 * C0
    assert found.zones["cells_resolve"] == pytest.approx(speed / 20 / np.array([0.01, 0.03, 0.02]))
    assert found.zones["faces_resolve"][0] == pytest.approx(speed / 3 / 0.05, rel=0.01)
    assert warnings(found) == doubts(found, 800) == {"unresolved"} and not doubts(found, 400)
    assert "in zone top the cells are 0.03 m deep" in str(found)
    assert model.findings(["wall"]).resolved == pytest.approx(speed / 0.2)


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    record = eddies.record(eddies.capped_cylinder(1, 0, spacing=0.02))
    return record, model_of(record, tmp_path_factory.mktemp("crossed") / "model")


def test_vortices_are_found_where_they_cross(crossed):
    record, model = crossed
    found = model.findings()
    swirl = np.linalg.norm(eddies.vortices(record.centres, record.time)[1], axis=-1).max(axis=0)
    assert found.eddies[swirl > 4].all() and not found.eddies[swirl < 0.01].any()
    assert "eddies" in warnings(found) & doubts(found, 500) and "of zone cap2" in str(found)
    assert found.zones["eddy_area"][:2] == pytest.approx(0)
    # Above the source's tone all sound is false, and the estimate is good to 3 dB.
    above = (found.bands["low"] > 850) & (found.bands["level"] > -60)
    assert above.sum() > 2 and abs(np.log2(found.bands["volume_term"][above])).max() < 1


def test_each_band_has_the_share_of_the_crossed_faces(tmp_path):
    """A faint wake adds no sound, so its faces give a compact monopole's share of the area."""
    sphere = records.sphere(rings=10)
    record = Multipole(100, (0, 0, 0), strength=1e-3).record(sphere, samples=160)
    swirl = np.cross(sphere["centres"], [0, 0, 5]) * (sphere["centres"][:, 2:] > 0.1)
    record.U += np.sin(2 * np.pi * 15 * record.time)[:, None, None] * swirl
    found = model_of(record, tmp_path / "model").findings()
    area = np.linalg.norm(sphere["areas"], axis=1)
    assert (found.eddies == (sphere["centres"][:, 2] > 0.1)).all()
    share = found.bands["from_eddies"][found.bands["level"].argmax()]
    assert share == pytest.approx(area[found.eddies].sum() / area.sum(), abs=0.02)
    assert "eddies" not in doubts(found, 100)


def test_an_open_surface_has_a_false_monopole(tmp_path):
    sources = Multipole(50, axis=(0, 0, 1)), Multipole(1000, axis=(1, 0, 0), strength=1e-6)
    model = model_of(sum_of(sources, COARSE, 400), tmp_path / "model")
    found = model.findings(["wall", "top"])
    assert warnings(found) == doubts(found, 50) == {"false monopole"} and not doubts(found, 1000)
    assert not warnings(model.findings())

    kept = {name: COARSE[name][COARSE["zone"] < 2] for name in ("centres", "areas")}
    found = model_of(sum_of(sources, kept, 400), tmp_path / "open").findings()
    assert doubts(found, 50) == {"false monopole"} and not doubts(found, 1000)


def test_a_flow_that_loses_mass_has_a_false_monopole(tmp_path):
    record = sum_of([Multipole(1000, axis=(1, 0, 0), strength=1e-6)], COARSE, 400)
    phase = 2 * np.pi * 30 * record.time[:, None]
    record.U[..., 2] -= (10 + 0.3 * np.sin(phase)) * np.where(COARSE["zone"] == 2, 0.7, 1)
    record.p += RHO0 * 0.3 * 2 * np.pi * 30 * np.cos(phase) * COARSE["centres"][:, 2]
    record.p -= RHO0 * (record.U**2).sum(axis=-1) / 2
    found = model_of(record, tmp_path / "model").findings()
    assert "false monopole" in doubts(found, 30) and not doubts(found, 1000)


def test_two_surfaces_agree_until_one_has_lost_sound(tmp_path):
    tones = [Multipole(hz, strength=1e-2 / hz) for hz in (200, 600, 1400)]
    inner = model_of(sum_of(tones, records.sphere(0.1, 6), 300, 1e-4), tmp_path / "inner")
    tones[2] = replace(tones[2], strength=tones[2].strength / 2)
    outer = model_of(sum_of(tones, records.sphere(0.2, 10), 150), tmp_path / "outer")
    found = outer.findings(other=inner)
    assert found.agreement[0] == 0 and 600 < found.agreement[1] < 1400
    band = np.searchsorted(found.bands["high"], [600, 1400])
    assert found.bands["difference"][band] == pytest.approx([0, 6], abs=0.2)
    assert doubts(found, 1400) == {"agreement"} and not doubts(found, 600)
    assert not warnings(outer.findings(other=outer))
    with pytest.raises(sonopod.InputError, match="in common"):
        sonopod.Model(tmp_path / "outer", end=0.01).findings(
            other=sonopod.Model(tmp_path / "inner", start=0.015)
        )


def test_what_cannot_be_examined_is_said(tmp_path):
    record = tone(Multipole())
    assert "p and U" in str(model_of(record, tmp_path / "bare", fields=()).findings())
    found = model_of(record.samples(slice(6)), tmp_path / "short").findings()
    assert [line.kind for line in found.lines] == ["unexamined"] and "not examined" in str(found)


def test_info_gives_the_findings(tmp_path, crossed):
    record, _ = crossed
    model = tmp_path / "model"
    command("compress", record.save(tmp_path / "record.h5"), "-o", model)
    text = command("info", model, "--thorough").stdout
    assert "\nwarning    Eddies cross" in text and "which resolve" in text and "level dB" in text
    assert "Eddies" not in command("info", model, "--no-findings").stdout
    assert "Eddies" not in command("info", model, "--zones", "wall,cap1").stdout
    found = json.loads(command("info", model, "--json", "--compare", model).stdout)["findings"]
    assert found["agree_to"] == pytest.approx(3200) and found["zones"][0]["cell_size"] is None
    assert any(one["kind"] == "eddies" for one in found["untrusted"])
    assert "no zone 'x'" in command("info", model, "--zones", "x", status=1).stderr


def test_info_reads_only_the_end_of_a_long_model(tmp_path):
    record = Multipole().record(records.sphere(rings=6), samples=56000)
    command(
        "compress", record.save(tmp_path / "r.h5", "f4"), "--fields", "none", "-o", tmp_path / "m"
    )
    found = json.loads(command("info", tmp_path / "m", "--json").stdout)["findings"]
    assert (found["end"] - found["start"]) / record.step == pytest.approx(4e6 / 72, abs=3)
    assert found["bands"] and "--thorough" in found["lines"][-1]["text"]


def test_spectra_are_shaded_where_they_are_in_doubt():
    hz = np.geomspace(50, 5000)
    figure = spectrum((hz, {"mic": 60 + 0 * hz}), "dB", None)
    (panel,) = figure.axes
    left, right = panel.get_xlim()
    shaded(figure, [Untrusted(0, 100, "eddies"), Untrusted(1e3, 1e5, ""), Untrusted(2e4, 3e4, "")])
    corners = [span.get_window_extent().get_points() for span in panel.patches]
    spans = [panel.transData.inverted().transform(one)[:, 0] for one in corners]
    assert np.array(spans) == pytest.approx(np.array([[left, 100], [1000, right]]))
    assert panel.get_xlim() == (left, right)

"""What the figures of `study` and `report` plot, and how their axes are named."""
import re
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from sonopod import Model, report, study
from sonopod.report_sound import sound_sections
from support.command import fwh, read_table, sonopod
from support.modal import singular_values
from support.records import C0, P0, Multipole, acoustic_record, broadband, rotating_forces, sphere


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder, record = tmp_path_factory.mktemp("plots"), broadband(samples=200, spacing=0.06)
    path = record.save(folder / "record.h5")
    sonopod("compress", path, "-o", folder / "model", "--field-tolerance", 1e-4)
    return record, folder / "model"


def figures(monkeypatch, command, *words):
    """The axes of each figure that the command saves, in order."""
    saved = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: saved.append(figure.axes))
    monkeypatch.setattr(sys, "argv", ["sonopod", *map(str, words)])
    command.main()
    return saved


def assert_plots(line, x, y):
    np.testing.assert_allclose(line.get_xdata(), x, rtol=1e-6)
    np.testing.assert_allclose(line.get_ydata(), y, atol=1e-3 * np.nanmax(np.abs(y)))


def assert_samples(line, time, values):
    """The line passes through the samples, with nine more points between each two."""
    x, y = line.get_xdata()[::10], line.get_ydata()[::10]
    first = abs(time - x[0]).argmin()
    np.testing.assert_allclose(x, time[first:][: len(x)], rtol=1e-6)
    np.testing.assert_allclose(y, values[first:][: len(x)], atol=1e-3 * np.abs(y).max())


def test_the_figures_of_a_study(recorded, monkeypatch, tmp_path):
    record, model = recorded
    options = model, "-o", tmp_path, "--observer", "2,0,1", "--max-rank", 20
    (decay, share), integrals, contours, far_field = figures(monkeypatch, study, *options)
    sigma, line = singular_values(record, record.p), decay.lines[0]
    np.testing.assert_allclose(line.get_ydata()[:10], sigma[:10] / sigma[0], atol=1e-3)
    assert (line.get_xdata()[0], decay.get_xlabel(), decay.get_yscale()) == (1, "mode", "log")
    assert share.lines[0].get_label() == "p" and share.lines[0].get_ydata()[-1] == pytest.approx(
        100
    )

    table = read_table(tmp_path / "integrals.csv")
    for line, name in zip(integrals[0].lines, ("p model", "p POD 95%"), strict=True):
        assert_plots(line, table["time"], table[name] - table["p model"].mean())
    assert integrals[0].get_title().startswith("POD 95%") and "Pa m²" in integrals[0].get_ylabel()

    integrals[0].figure.draw_without_rendering()
    for panel in integrals:
        title, own = panel.title.get_window_extent(), panel.get_window_extent()
        assert own.x0 <= title.x0 and title.x1 <= own.x1

    shown, middle = contours[0].collections[0].get_array(), record.p[len(record.p) // 2]
    np.testing.assert_allclose(np.sort(shown), np.sort(middle) - P0, atol=0.01 * middle.std())

    time, pressure = read_table(tmp_path / "sound/model/pressure.csv").values()
    line = far_field[0].lines[0]
    assert_samples(line, time, pressure)
    assert [axes.get_ylabel() for axes in far_field[:2]] == ["pressure, Pa", "PSD, dB/Hz re 20 µPa"]


def test_the_figures_of_a_report(recorded, monkeypatch, tmp_path):
    (tmp_path / "test.csv").write_text("Hz;dB\n100,5;60,1\n1000;55\n")
    options = recorded[1], "--observer", "mic,2,0,1", "-o", tmp_path
    sonopod("fwh", *options)
    saved = figures(monkeypatch, report, *options, "--measured", tmp_path / "test.csv")
    _, _, (waveform, _), (spectrum,), (bands,), _, planes, *_ = saved
    (line,) = waveform.lines
    assert_samples(line, *read_table(tmp_path / "pressure.csv").values())
    assert (waveform.get_xlabel(), waveform.get_ylabel()) == ("Observer time (s)", "Pa")
    for axes, name in (spectrum, "spl"), (bands, "third_octaves"):
        frequency, level = read_table(tmp_path / f"{name}.csv").values()
        assert_plots(axes.lines[0], frequency[frequency > 0], level[frequency > 0])
        assert (axes.get_xlabel(), axes.get_xscale()) == ("Frequency (Hz)", "log")
        assert "dB re 20 µPa" in axes.get_ylabel()
    assert_plots(spectrum.lines[1], [100.5, 1000], [60.1, 55])
    # Three great circles meet on the axes: 18 steps of 5 degrees lead from z to x, or to y.
    zx, zy, xy = (axes.lines[0].get_ydata() for axes in planes)
    np.testing.assert_allclose([zx[0], zx[18], zy[18]], [zy[0], xy[0], xy[18]], atol=0.1)


def test_a_wall_shows_thickness_and_loading_at_the_scale_of_what_counts(monkeypatch, tmp_path):
    time = np.arange(600) * 1e-4
    record = rotating_forces([[0.1, 0, 0]], [[0, 1, 2]], 1500, time, [1e-3])
    record.p += 100 * (record.p - P0) * np.exp(-(((time[:, None] - 0.002) / 3e-4) ** 2))
    fwh(record.save(tmp_path / "record.h5"), [[2, 0, 1]], tmp_path)
    saved = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: saved.append(figure.axes))
    list(sound_sections(tmp_path, {}, solid=True))
    whole, close = saved[0]
    for line, part in zip(whole.lines, ("pressure", "thickness", "loading"), strict=True):
        assert line.get_label() == part
        assert_samples(line, *read_table(tmp_path / f"{part}.csv").values())
    assert np.ptp(whole.get_ylim()) < 3 * np.ptp(close.get_ylim())


# Dipoles along y and along z, between the bins. The second has 2.7 samples in a period.
TONES = [
    Multipole(hz, at=(0, 0, 0), axis=axis, strength=strength)
    for hz, axis, strength in [(213, (0, 1, 0), 1e-5), (741, (0, 0, 1), 2e-7)]
]


def level(tone, places):
    return 20 * np.log10(abs(tone.amplitudes(np.array(places, float))[0]).clip(1e-9) / 2e-5) - 3.01


@pytest.fixture(scope="module")
def tonal(tmp_path_factory):
    """The figures and the page of a report with no observers given, and with measured tones."""
    folder, surface, time = tmp_path_factory.mktemp("tones"), sphere(0.1, 8), np.arange(400) / 2000
    fields = map(sum, zip(*(tone.fields(surface["centres"], time) for tone in TONES)))
    path = acoustic_record(time, surface, *fields).save(folder / "record.h5")
    sonopod("compress", path, "-o", folder / "model")
    (folder / "test.csv").write_text("Hz,mic2,mic1\n210,,30\n500,10,\n745,20,\n2000,5,\n")
    with pytest.MonkeyPatch.context() as patch:
        words = folder / "model", "--measured", folder / "test.csv", "-o", folder
        saved = figures(patch, report, *words)
    names = "zones observers waves spectrum bands history overall tones map modes shapes"
    page = (folder / "report.html").read_text("utf-8")
    rows = [re.findall("<td>([^<]*)", row) for row in page.split("<tr>")]
    places = np.array([row[1:4] for row in rows if len(row) > 6], float)
    return dict(zip(names.split(), saved, strict=True)), rows, places


def test_default_observers_hear_each_tone_in_the_far_field(tonal):
    drawn, _, places = tonal
    distances = np.linalg.norm(places, axis=1)
    assert len(places) == 3 and distances.min() > 3 * C0 / 213
    directions = places / distances[:, None]
    assert abs(directions[0, 1]) > 0.99 and abs(directions[1, 2]) > 0.99
    assert abs(np.linalg.det(directions)) > 0.45
    for panel, shown in zip(drawn["observers"], ([0, 2], [1, 2], [0, 1]), strict=True):
        marks = [line.get_xydata()[0] for line in panel.lines[-3:]]
        np.testing.assert_allclose(marks, places[:, shown], atol=0.01)
        assert [panel.get_xlabel(), panel.get_ylabel()] == [f"{'xyz'[k]} (m)" for k in shown]


def test_each_tone_has_its_directivity(tonal):
    panel = tonal[0]["tones"][1]
    assert panel.get_title() == "0° is +z, 90° is +y"
    assert [text.get_text() for text in panel.get_xticklabels()][:3] == ["0°", "30°", "60°"]
    for line, tone in zip(panel.lines, TONES, strict=True):
        assert line.get_label() == f"{tone.frequency} Hz"
        angle = line.get_xdata()
        exact = level(tone, 1000 * np.array([0 * angle, np.sin(angle), np.cos(angle)]).T) + 60
        loud = exact > exact.max() - 15
        np.testing.assert_allclose(line.get_ydata()[loud], exact[loud], atol=0.15)
    overall, *others = tonal[0]["overall"][0].lines
    assert all(x.is_dashed() and x.get_linewidth() < overall.get_linewidth() for x in others)


def test_waveforms_are_right_between_the_samples(tonal):
    time, pressure = tonal[0]["waves"][3].lines[0].get_data()
    exact = sum(tone.fields(tonal[2][1:2], time)[0][:, 0] for tone in TONES)
    assert np.diff(time).max() < 1 / (20 * 741) and 3 < np.ptp(time) * 741 <= 4.1
    np.testing.assert_allclose(pressure, exact, atol=0.03 * exact.max())


def test_measured_tones_are_marks_with_a_table_of_differences(tonal):
    drawn, rows, places = tonal
    assert [line.get_linestyle() for line in drawn["spectrum"][0].lines[3:]] == ["None"] * 2
    table = {(row[0], row[1]): row[2:] for row in rows if len(row) == 6}
    for key, tone, place in zip((("mic1", "210"), ("mic2", "745")), TONES, places):
        measured, predicted, difference = map(float, table[key][:3])
        assert predicted == pytest.approx(level(tone, [place])[0], abs=0.15)
        assert difference == pytest.approx(predicted - measured)
    assert table["mic2", "500"][3].startswith("no tone") and table["mic2", "2000"][1] == ""


def test_modes_and_the_map_show_the_loudest_dipole(tonal):
    drawn = tonal[0]
    assert drawn["modes"][1].get_xlim() == (0, 800)
    assert drawn["shapes"][4].get_title() == "DMD 1: 213 Hz"
    surface = sphere(0.1, 8)
    order = np.argsort(surface["centres"] @ (0.7, -0.45, 0.55))
    density, areas = drawn["map"][0].collections[0].get_array(), surface["areas"][order]
    assert np.average(density, weights=np.linalg.norm(areas, axis=1)) == pytest.approx(1, abs=0.01)
    shape = drawn["shapes"][0].collections[0].get_array()
    assert abs(np.corrcoef(shape, surface["centres"][order, 1])[0, 1]) > 0.999


def test_a_map_of_some_zones_has_their_faces(recorded):
    model, heard = Model(recorded[1]), ((0, 3, 1), (200, 900))
    shares, error = model.source_map(*heard, zones=["wall", "bottom"])
    assert shares.sum() == pytest.approx(1) and abs(error) < 0.1
    assert not shares[model.surface.zone == 1].any()
    own, _ = model.zones(["wall", "bottom"]).source_map(*heard)
    np.testing.assert_allclose(own, shares[model.surface.zone != 1], atol=1e-9)

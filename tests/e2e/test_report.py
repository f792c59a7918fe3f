"""The HTML report and the WAV files."""
import base64
import wave
from html.parser import HTMLParser

import numpy as np
import pytest

from support import model_files, records
from support.command import fwh, read_table, sonopod

NAMES = ["<script>alert(1)</script>", "=1+1", 'a";b', "_$\\frac{$"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.images = set(), [], {}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            kind, data = dict(attributes)["src"].split(",")
            assert kind == "data:image/png;base64"
            self.images[dict(attributes)["alt"]] = base64.b64decode(data)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    record = records.broadband(samples=400, spacing=0.05)
    record.zone_names = ["wall", "<b>top", "$bottom$"]
    sonopod("compress", record.save(folder / "record.h5"), "-o", folder / "model")
    return folder / "model"


def test_the_page_is_whole_and_names_stay_text(tmp_path, model):
    (tmp_path / "mics.csv").write_text(
        "".join(f"{name},-2,{i},0\n" for i, name in enumerate(NAMES))
    )
    (tmp_path / "test.csv").write_text("Run 7\nHz;dB\n100,5;60,1\n1000;55\n", "utf-16")
    options = "--observers", tmp_path / "mics.csv", "--rpm", 6390, "--blades", 2
    sonopod(
        "report",
        *options,
        model,
        "--measured",
        tmp_path / "test.csv",
        "--title",
        "<i>",
        "-o",
        tmp_path / "a.html",
    )
    page = Page(tmp_path / "a.html")
    assert not page.tags & {"script", "link", "iframe", "b", "i"}
    eddies = next(i for i, text in enumerate(page.texts) if text.startswith("Eddies cross"))
    assert "zone $bottom$" in page.texts[eddies] and eddies < page.texts.index("Observers")
    assert set(NAMES) <= set(page.texts) and len(page.images) == 11
    assert any("proof: holds" in text for text in page.texts)
    sonopod("fwh", model, *options, "-o", tmp_path)
    for level in read_table(tmp_path / "levels.csv")["OASPL (dB re 20 uPa)"]:
        assert f"{level:.1f}" in page.texts

    sonopod("report", *options, model, "-o", tmp_path / "b.html")
    images = Page(tmp_path / "b.html").images
    assert [name for name in images if images[name] != page.images[name]] == ["Narrowband levels"]


def test_doubts_come_first_and_a_wall_at_rest_has_no_thickness_noise(tmp_path):
    record = records.Multipole(1500, axis=(0, 0, 1)).record(records.sphere(0.3, 6), samples=200)
    record.attributes["solid"] = 1
    sonopod("compress", record.save(tmp_path / "r.h5"), "-o", tmp_path / "m", "--fields", "none")
    model_files.alter_proof(tmp_path / "m/0", 1, lambda values: values.fill(0))
    origin = "--centre", "1,0,0", "--polar-axis", "1,0,0"
    sonopod("report", tmp_path / "m", "--observer", "1,0,5", *origin, "-o", tmp_path / "a.html")
    texts = Page(tmp_path / "a.html").texts
    assert any(text.endswith("1500 Hz, which the findings put in doubt.") for text in texts)
    assert "fails its check: the proof misses" in "".join(texts[: texts.index("Observers")])
    assert any("from (1, 0, 0) m: the polar angle from +x" in text for text in texts)
    assert texts[texts.index("mic1") :][1:7] == ["1", "0", "5", "5", "90.0", "90.0"]
    assert "OASPL" in texts and "thickness" not in texts


@pytest.mark.parametrize(
    "options, measured, cause, status",
    [
        (["--observer", "0,0,0"], "1,2", "inside", 1),
        (["--colour", "red"], "1,2", "--colour", 2),
        ([], "100,60\n200,n/a\n", "line 2", 1),
    ],
)
def test_a_refusal_leaves_no_page(tmp_path, model, options, measured, cause, status):
    (tmp_path / "test.csv").write_text(measured)
    done = sonopod(
        "report",
        model,
        *options,
        "--measured",
        tmp_path / "test.csv",
        "-o",
        tmp_path / "a.html",
        status=status,
    )
    assert cause in done.stderr and not (tmp_path / "a.html").exists()


def test_wav_files_keep_pitch_and_level(tmp_path):
    path = records.Multipole(frequency=437).record().save(tmp_path / "record.h5")
    _, pressures = fwh(path, [[1, 0, 0], [0, 4, 0]], tmp_path, "--observer", "../up,0,0,2")
    full_scale = float(
        sonopod("wav", tmp_path, "--seconds", 2, "-o", tmp_path / "wav").stdout.split()[-2]
    )
    for name, pressure in zip(["m0", "m1", "___up.3"], pressures, strict=True):
        with wave.open(str(tmp_path / "wav" / f"{name}.wav")) as file:
            assert file.getparams()[:4] == (1, 3, 48000, 96000)
            samples = np.frombuffer(file.readframes(96000), "u1").reshape(-1, 3)
        signal = np.pad(samples, ((0, 0), (1, 0))).view("<i4").ravel() / 2**31 * full_scale
        assert signal.std() == pytest.approx(np.nanstd(pressure), 0.01)
        assert np.abs(np.fft.rfft(signal)).argmax() / 2 == pytest.approx(437, abs=0.5)

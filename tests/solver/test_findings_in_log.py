"""The cells' size reaches the model, and the findings reach the log, each once."""
import re

import pytest
import sonopod
from cases import C0, entry


def test_each_zone_has_its_cells_and_a_coarse_one_is_flagged(case):
    case.decompose(2)
    outer = "type sphere; centre (0 0 0); radius 0.8; spacing 0.1;"
    log = case.run(entry() + entry("fMax 2000;", outer, "outer"), steps=200, every=100)
    sizes = [
        sonopod.Model(case.path / "postProcessing" / name).surface.cell_sizes[0]
        for name in ("noise", "outer")
    ]
    logged = re.findall(r"resolves\n +sphere +(\S+) Hz in its cells", log)
    assert list(map(float, logged)) == pytest.approx([C0 / 20 / size for size in sizes], rel=0.05)
    assert log.index("resolves") < log.index("\nTime = 8e-05")
    assert log.count("sonopod noise: No fault") == 1 and "sonopod noise: Eddies" not in log
    assert log.count("sonopod outer: Sound above 220 Hz is not resolved") == 1
    # The shell has 24 cells along 0.9 m, and the last is twice the first.
    assert sizes[0] == pytest.approx(0.03, rel=0.2) and sizes[1] > 1.5 * sizes[0]
    lines = case.info("postProcessing/outer")["findings"]["lines"]
    assert [line["kind"] for line in lines if line["warning"]] == ["unresolved"]

"""Walls that move differently in one entry."""
from cases import TOLERANCE, entry
from scipy.interpolate import make_interp_spline
from test_motion import BAND, FAR, STEPS, WALL, restarted, shake


def test_a_moving_and_a_still_wall_share_an_entry(case, tmp_path):
    case.replace("constant/polyMesh/boundary", r"far\s*\{\s*type\s+patch", "far { type wall")
    shake(case, "oscillating")
    entries = entry(BAND, "type patches; patches (sphere far);") + entry(BAND, WALL, "alone")
    case.run(entries, steps=STEPS, every=100)
    for run in case, restarted(case, tmp_path, entries):
        run.tool("sonopod", "check", run.model)
        assert run.info()["bodies"] == 2 and not run.info()["deforms"]
        # The outer wall is so large that the whole surface is heard for a few samples only.
        alone = run.sound(observers=FAR, source="postProcessing/alone")
        for (time, p), known in zip(run.sound("--zones", "sphere", observers=FAR), alone):
            error = p - make_interp_spline(*known, 7)(time)
            assert error.std() < TOLERANCE * known[1].std()

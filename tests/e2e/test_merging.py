"""Close faces of a moving surface are merged before they radiate, which must not be heard."""
from dataclasses import replace

import numpy as np
import pytest
from support.command import fwh
from support.moving import turned
from support.records import rotating_forces

FAR = np.kron([[1], [2], [3], [4]], [[2.0, 0, 1], [0.3, -0.5, -0.4], [0, 0.3, 0.1], [-30, 5, 2]])
# Nothing is merged for an observer inside the sphere that the faces sweep. A closer one would also
# change the substeps.
INSIDE = [0, 0.04, 0.06]
SHARE = 1e-4  # 0.001 dB, of a sound that cancels to a thousandth


def rotor(samples):
    """Three thin blades at Mach 0.2, whose steady loads are 80 dB above the noise on them."""
    radii, angles = np.meshgrid(np.linspace(0.02, 0.1, 40), np.arange(3) * 2 * np.pi / 3)
    places = np.stack([radii * np.cos(angles), radii * np.sin(angles), 0.05 * radii], -1)
    forces = np.tile([0, 0, -0.02], (120, 1))
    wall = rotating_forces(places.reshape(-1, 3), forces, 686, np.arange(samples) * 1e-4)
    return replace(wall, p=wall.p + np.random.default_rng(0).normal(size=wall.p.shape))


def octave_powers(p):
    """The four highest in the band."""
    power = abs(np.fft.rfft(np.kaiser(len(p), 20) * p)) ** 2
    return np.add.reduceat(power, len(p) * 4 // 10 >> np.arange(4, -1, -1))[:-1]


def counter_rotating(samples):
    """A second rotor lies close below, and turns the other way at a rising rate."""
    one = rotor(samples)
    turns = [
        np.outer(a, [0, 0, 1]) for a in (686 * one.time, -500 * one.time - 2e3 * one.time**2)
    ]
    centres = np.hstack([turned(one.centres - (0, 0, 0.008 * n), turns[n]) for n in (0, 1)])
    areas = np.hstack([turned(one.areas, turn) for turn in turns])
    return replace(one, centres=centres, areas=areas, p=np.tile(one.p, 2), motion=None)


@pytest.mark.parametrize(
    "make, samples, options",
    [
        (rotor, 2000, ""),
        (rotor, 300, "--observer-velocity 0,3,0"),
        (rotor, 300, "--mirror 0,0,-2,0,0,1"),
        (counter_rotating, 300, ""),
    ],
)
def test_merged_faces_sound_the_same_in_every_octave(tmp_path, make, samples, options):
    """2,000 samples take two blocks, whose cut ends must cancel."""
    record, sounds = make(samples).save(tmp_path / "rotor.h5"), []
    for observers in FAR, [*FAR, INSIDE]:
        _, p = fwh(record, observers, tmp_path / str(len(observers)), *options.split())
        sounds.append([signal[np.isfinite(signal)] for signal in p[: len(FAR)]])
    for merged, exact in zip(*sounds):
        assert 0 < np.std(merged - exact) < SHARE * np.std(exact)
        assert (octave_powers(merged - exact) < SHARE**2 * octave_powers(exact)).all()

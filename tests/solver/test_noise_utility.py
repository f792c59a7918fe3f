"""OpenFOAM's `noise` reads pressure.csv as it is, and finds the same spectrum."""
import subprocess

import numpy as np

from support import records
from support.command import fwh, read_signals

HEADER = "FoamFile { version 2.0; format ascii; class dictionary; object dictionary; }\n"
CONTROL = """startFrom startTime; startTime 0; stopAt endTime; endTime 1; deltaT 1;
writeControl timeStep; writeInterval 1; writePrecision 14;"""
NOISE = """noiseModel pointNoise;
pointNoiseCoeffs {
    file "pressure.csv"; nHeaderLine 1; refColumn 0; componentColumns (1);
    separator ","; mergeSeparators no;
    N 256; rhoRef 1; fl 0; fu 5000; graphFormat raw;
    windowModel Hanning; HanningCoeffs { overlapPercent 50; symmetric yes; extended no; }
}"""


def test_noise_finds_the_same_psd(tmp_path):
    record = records.broadband(samples=1500, spacing=0.05)
    record.time += 0.3
    options = "--resolution", 1e4 / 256, "--window", "openfoam"
    fwh(record.save(tmp_path / "record.h5"), [[2, 1, 0]], tmp_path, *options)
    (tmp_path / "system").mkdir()
    (tmp_path / "system/controlDict").write_text(HEADER + CONTROL)
    (tmp_path / "system/noiseDict").write_text(HEADER + NOISE)
    subprocess.run(["noise"], cwd=tmp_path, check=True)
    (path,) = tmp_path.glob("postProcessing/**/PSD_f.*")
    theirs, (hz, (ours,)) = np.loadtxt(path), read_signals(tmp_path / "psd.csv")
    # It counts the Nyquist bin twice.
    np.testing.assert_allclose(theirs[:128, 0], hz[:128], rtol=1e-6)
    np.testing.assert_allclose(theirs[:128, 1], ours[:128], rtol=1e-6)

"""The Debian package, unpacked away from the checkout, does the main job by each of its doors."""
import os
import subprocess
from pathlib import Path

import cases
import pytest

from support.command import read_table

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if os.environ.get("WM_PROJECT_DIR") != "/usr/share/openfoam":
        pytest.skip("the package is for Debian's OpenFOAM")
    folder = tmp_path_factory.mktemp("package")
    subprocess.run([ROOT / "core/package/make-deb"], check=True)
    subprocess.run(["dpkg-deb", "-x", max((ROOT / "build/deb").glob("*.deb")), folder], check=True)
    (lib,) = {path.parent for path in folder.glob("usr/lib/*/libsonopod.so")}
    return folder / "usr", os.environ | {
        "PATH": f"{folder}/usr/bin:/usr/bin:/bin",
        "LD_LIBRARY_PATH": str(lib),
        "PKG_CONFIG_PATH": str(lib / "pkgconfig"),
        "CMAKE_PREFIX_PATH": str(folder / "usr"),
        "PYTHONPATH": str(folder / "usr/share/sonopod/python"),
    }


def shell(script, folder, environment):
    subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, check=True)


@pytest.mark.parametrize(
    "build",
    [
        'cc "$examples/monopole.c" $(pkg-config --cflags --libs sonopod) -lm -o monopole',
        'cmake -S "$examples" -B . && cmake --build .',
    ],
    ids=["pkg-config", "cmake"],
)
def test_the_c_example(installed, tmp_path, build):
    prefix, environment = installed
    environment = environment | {"examples": str(prefix / "share/sonopod/examples")}
    shell(f"{build}; ./monopole; sonopod check monopole-model", tmp_path, environment)
    pressure = read_table(tmp_path / "sound/pressure.csv")["mic"]
    assert pressure.std() == pytest.approx(0.1 / 2**0.5, rel=0.01)


def test_the_python_example(installed, tmp_path):
    prefix, environment = installed
    shell(f"python3 {prefix}/share/sonopod/examples/monopoles.py", tmp_path, environment)
    assert list(tmp_path.rglob("*.png"))


def test_the_function_object(installed, case, plain, monkeypatch):
    prefix, environment = installed
    (library,) = prefix.glob("lib/*/libsonopodFunctionObject.so")
    assert str(ROOT).encode() not in subprocess.check_output(["readelf", "-d", library])
    for name in "PATH", "LD_LIBRARY_PATH":
        monkeypatch.setitem(cases.ENVIRONMENT, name, environment[name])
    case.run()
    assert case.info()["samples"] == plain.info()["samples"]

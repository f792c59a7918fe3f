import pytest
from cases import entry, make_shell


@pytest.fixture(scope="session")
def meshed(tmp_path_factory):
    return make_shell(tmp_path_factory.mktemp("meshed"))


@pytest.fixture
def case(meshed, tmp_path):
    return meshed.copy(tmp_path / "case")


@pytest.fixture(scope="session")
def plain(meshed, tmp_path_factory):
    """An undisturbed serial run of 400 steps, for others to compare with.

    `reference` is its sound at a twentieth of the default tolerance.
    """
    case = meshed.copy(tmp_path_factory.mktemp("plain") / "case")
    case.log = case.run(entry() + entry("tolerance 0.005; log false;", name="reference"))
    case.reference = case.sound(source="postProcessing/reference")
    return case

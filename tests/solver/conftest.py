import pytest
from cases import make_shell


@pytest.fixture(scope="session")
def meshed(tmp_path_factory):
    return make_shell(tmp_path_factory.mktemp("meshed"))


@pytest.fixture
def case(meshed, tmp_path):
    return meshed.copy(tmp_path / "case")


@pytest.fixture(scope="session")
def plain(meshed, tmp_path_factory):
    """An undisturbed serial run of 400 steps, for others to compare with."""
    case = meshed.copy(tmp_path_factory.mktemp("plain") / "case")
    case.log = case.run()
    return case

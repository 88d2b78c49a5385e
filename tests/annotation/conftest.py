import pytest

from tests.annotation.studio import write_studio


@pytest.fixture(autouse=True)
def own_user_folders(tmp_path, monkeypatch):
    """Unnamed projects go to a folder of the test's own."""
    monkeypatch.setattr(
        "sparc_core.annotation.autosave.user_data_path", lambda *_, **__: tmp_path / "user"
    )


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    return write_studio(tmp_path_factory.mktemp("studio"))

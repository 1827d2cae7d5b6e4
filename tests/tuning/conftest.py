import pytest
import tuner  # noqa: F401  It puts sylvite_tune on the path.


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

import sys

import pytest
from tuner import ROOT

sys.path.insert(0, str(ROOT / "apps/tune"))


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

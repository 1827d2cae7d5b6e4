"""PyTorch, which `./dev test` installs only with --torch.

A module that mixes tests with and without it imports it from here, so that only the tests that use
it are skipped. conftest.py skips whatever imports it directly.
"""

import importlib
import importlib.util
import os

import pytest

# What requirements/torch.txt lists.
PACKAGES = {"torch", "torchao", "transformers"}
HAS_TORCH = importlib.util.find_spec("torch") is not None
REASON = "needs PyTorch, which ./dev test --torch installs"

needs_torch = pytest.mark.skipif(not HAS_TORCH, reason=REASON)


class _Absent:
    """Outside a test its attributes are placeholders, so that they can be a test's parameters."""

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):  # pytest looks over all that a module holds.
            raise AttributeError(name)
        return self() if "PYTEST_CURRENT_TEST" in os.environ else self

    def __call__(self, *_, **__):
        pytest.skip(REASON, allow_module_level=True)

    def __repr__(self):
        return "torch"


torch = importlib.import_module("torch") if HAS_TORCH else _Absent()
F = torch.nn.functional

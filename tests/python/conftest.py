import os
import subprocess
from pathlib import Path

import optional
import pytest

BUILD = Path(os.environ.get("SYLVITE_BUILD_DIR", Path(__file__).parents[2] / "build/release"))


def lacks_pytorch(error):
    return isinstance(error, ModuleNotFoundError) and error.name in optional.PACKAGES


class Module(pytest.Module):
    def collect(self):
        try:
            return super().collect()
        except self.CollectError as error:
            if lacks_pytorch(error.__cause__) and not optional.HAS_TORCH:
                pytest.skip(f"{self.name} {optional.REASON}")
            raise


def pytest_pycollect_makemodule(module_path, parent):
    return Module.from_parent(parent, path=module_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except ModuleNotFoundError as error:
        if lacks_pytorch(error) and not optional.HAS_TORCH:
            pytest.skip(optional.REASON)
        raise


class Tool:
    """Runs the sylvite tool."""

    path = BUILD.resolve() / "bin/sylvite"

    def run(self, *arguments, **options):
        command = [self.path, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, errors="replace", **options)

    def __call__(self, *arguments, **options):
        """Expects success with nothing on standard error, and returns standard output."""
        result = self.run(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def fails(self, *arguments, status=1, **options):
        """Expects a failure with one line on standard error, and returns that line."""
        result = self.run(*arguments, **options)
        assert result.returncode == status, result.stderr
        (line,) = result.stderr.splitlines()
        assert line.startswith("sylvite: ")
        return line


@pytest.fixture
def tool():
    return Tool()

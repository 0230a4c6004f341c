import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from edgeleaf.cli import main


@pytest.fixture
def cli(capfd):
    """Run `edgeleaf ARGS...` in this process; gives its exit code, stdout and stderr."""

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(code=stopped.value.code or 0, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def real_data():
    if "EDGELEAF_DATA" not in os.environ:
        pytest.skip("needs real photos: set EDGELEAF_DATA to their folder")
    return Path(os.environ["EDGELEAF_DATA"])

import os
from types import SimpleNamespace

import pytest
from hypothesis import settings

from viewsmith.cli.main import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    os.environ["VIEWSMITH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["VIEWSMITH_PRECISION"] = "fp32"  # tests of bf16 ask for it


@pytest.fixture
def command(capsys):
    """Run the command in this process."""

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call


@pytest.fixture
def refused(command, tmp_path):
    """Assert that the command gives one line with these words and status 2, and changes no file."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def call(words, *arguments):
        before, result = files(), command(*arguments)
        assert (result.status, result.err.count("\n")) == (2, 1), result.err
        assert words in result.err
        assert files() == before

    return call

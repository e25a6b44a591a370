from typing import NamedTuple

import pytest

from b2p.cli import run


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def b2p_command(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        capsys.readouterr()
        return Result(run([str(argument) for argument in arguments]), *capsys.readouterr())

    return command

"""A real bash, which hands some programs back to this process, where imports are paid for once."""

import os
import shlex
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

_PRELUDE = """
set -e -o pipefail
own={own}
source "$own/exports"
trap 'export -p > "$own/exports"' EXIT
hand_back() {{
  env -0 > "$own/environment"
  printf '%s\\0' "$@" > "$own/call"
  echo > /dev/fd/{asks}
  read -r status < /dev/fd/{answers}
  cat "$own/out"
  cat "$own/err" >&2
  return "$status"
}}
"""


class Terminal:
    """Exported variables last from one script to the next, as they do in one window.

    `programs` maps names to functions, which take the arguments and give the exit status.
    """

    def __init__(self, own, programs):
        self._own, self.programs = own, programs
        (own / "exports").touch()

    def run(self, script):
        """The status of the first command that fails, and all that was printed."""
        (asked, asks), (answers, answer) = os.pipe(), os.pipe()
        lines = [_PRELUDE.format(own=shlex.quote(str(self._own)), asks=asks, answers=answers)]
        lines += [f'{name}() {{ hand_back {name} "$@"; }}' for name in self.programs]
        with (
            (self._own / "screen").open("w") as screen,
            subprocess.Popen(
                ["bash", "-c", "\n".join([*lines, script])],
                stdin=subprocess.DEVNULL,
                stdout=screen,
                stderr=screen,
                pass_fds=(asks, answers),
            ) as bash,
            os.fdopen(asked) as calls,
            os.fdopen(answer, "w") as statuses,
        ):
            os.close(asks)
            os.close(answers)
            for _ in calls:
                print(self._call(), file=statuses, flush=True)
        return bash.returncode, self._read("screen")

    def _call(self):
        name, *arguments = self._read("call").split("\0")[:-1]
        environment = dict(
            pair.split("=", 1) for pair in self._read("environment").split("\0")[:-1]
        )
        with (
            patch.dict(os.environ, environment),
            chdir(environment["PWD"]),
            (self._own / "out").open("w", encoding="utf-8") as out,
            (self._own / "err").open("w", encoding="utf-8") as err,
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            return self.programs[name](arguments)

    def _read(self, name):
        return (self._own / name).read_text(encoding="utf-8")

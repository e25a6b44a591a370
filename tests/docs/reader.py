"""Someone who follows a page from top to bottom, in one folder and one terminal."""

import doctest
import os
import re
import subprocess
import sys
from contextlib import ExitStack, chdir
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest

import b2p
from b2p import cli
from tests import postgres
from tests.docs import stand_ins
from tests.docs.terminal import Terminal
from tests.serving import Server

_LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_FILE_NAME = re.compile(r"# ([\w/]+\.(?:py|toml))\n")
_OPTIONAL = re.compile(r"\b(curl|openssl|sqlite3|pg_dump) ")


class Reader(ExitStack):
    """A method named after a language runs its blocks. `scenes` adds what single pages need."""

    figures = 0  # How many `text` blocks, formulas or pictures, the page may have.

    def __init__(self, folder):
        super().__init__()
        self.folder, self.server, self.names = folder, None, {"b2p": b2p}

    def __enter__(self):
        super().__enter__()
        stand_ins.program("bash")
        self.enter_context(chdir(self.folder))
        self.enter_context(patch.dict(os.environ, no_proxy="*"))
        for name in [*filter(re.compile(r"B2P_(DB|\w+_KEYS)").fullmatch, os.environ)]:
            del os.environ[name]
        programs = dict.fromkeys(("b2p", ".venv/bin/b2p"), self.b2p)
        programs |= dict.fromkeys(("pip", ".venv/bin/pip"), stand_ins.pip)
        programs |= dict.fromkeys(("python", "python3"), stand_ins.python)
        programs |= {".venv/bin/pytest": stand_ins.whole_suite, "curl": self.curl}
        self.terminal = Terminal(Path(self.enter_context(TemporaryDirectory())), programs)
        return self

    def follow(self, page):
        self.prepare()
        skipped = None
        for language, text, line in page.blocks:
            try:
                run = getattr(self, f"run_{language}", None)
                assert run, f"no test runs a block in the language {language!r}"
                if named := _FILE_NAME.match(text):
                    self.save(Path(named[1]), text[named.end() :])
                if not (named and language == "python"):
                    run(self.resolved(text))
            except pytest.skip.Exception as skip:
                if language in ("sh", "console"):  # What follows may build on it.
                    raise
                skipped = skip
            except (Exception, SystemExit) as error:
                error.add_note(f"In the block at {page.path}:{line}")
                raise
        if skipped:
            raise skipped

    def prepare(self):
        """What the page takes for granted."""
        if Path("model.b2p").exists():
            self.names["data"] = b2p.Dataset.read("events.csv", items="items.csv")
            self.names["recommender"] = b2p.load("model.b2p")

    def save(self, path, text):
        path.write_text(text, encoding="utf-8")

    def resolved(self, text):
        for pattern, stand_in in stand_ins.REPLACED.items():
            text = re.sub(pattern, lambda found, to=stand_in: self._own(found, to), text)
        for address in re.findall(r"\w+://\S+", text):
            local = ("http://127.0.0.1:8000", "file://", "postgresql://b2p@/")
            assert address.startswith(local + stand_ins.UNCONTACTED), f"{address} has no stand-in"
        return text

    def _own(self, found, stand_in):
        return re.sub(r"{(\w+)}", lambda name: str(getattr(self, name[1])), found.expand(stand_in))

    @cached_property
    def postgres(self):
        from b2p.store.store import Store

        url = self.enter_context(postgres.cluster()).url
        Store(url, create=True).close()
        return url

    def run_text(self, text):
        self.figures -= 1
        assert self.figures >= 0, "give it a language, or count it among the page's figures"

    def run_sh(self, text):
        status, screen = self._typed(text)
        assert status == 0, f"status {status}, after:\n{screen[-1000:]}"

    def run_console(self, text):
        """Commands after `$ `, each with a part of what it prints. `...` stands for anything."""
        before, *commands = re.split(r"^\$ ", text, flags=re.M)
        assert not before
        for command in commands:
            typed, shown = re.split(r"(?<!\\)\n", command, maxsplit=1)
            status, screen = self._typed(typed)
            assert status == 2 * shown.startswith("b2p: "), screen
            matches = doctest.OutputChecker().check_output(
                f"...{shown.strip()}...", screen, _LOOSELY
            )
            assert matches, f"{typed} printed:\n{screen}"

    def run_python(self, text):
        exec(text, self.names)

    def run_pycon(self, text):
        test, said = doctest.DocTestParser().get_doctest(text, self.names, "", "", 0), []
        runner = doctest.DocTestRunner(optionflags=_LOOSELY)
        failed, attempted = runner.run(test, out=said.append, clear_globs=False)
        assert attempted
        assert not failed, "".join(said)
        self.names |= test.globs

    def run_toml(self, text):
        from b2p.experiments import Experiment
        from b2p.experiments.survey import Questionnaire

        self.save(path := Path("block.toml"), text)
        (Questionnaire if "[constructs" in text else Experiment).read(path)

    def _typed(self, script):
        for name in _OPTIONAL.findall(script):
            stand_ins.program(name)
        return self.terminal.run(script)

    def b2p(self, arguments):
        """A server keeps running, as if in another window, until the page starts the next."""
        if arguments[0] != "serve":
            return cli.run(arguments)
        if self.server:
            assert self.server.stop() == 0
        self.server = self.enter_context(Server(*arguments[1:], env=os.environ))
        self.visit()
        return 0

    def visit(self):
        """What the public does once a server is up."""

    def curl(self, arguments):
        """Whatever host it names, it reaches our own server."""
        if subprocess.run(["curl", "--json", "{}", "--version"], capture_output=True).returncode:
            pytest.skip("needs curl 7.82 or later")
        own = ["-q", "-sS", "--fail-with-body", "--connect-to", f"::127.0.0.1:{self.server.port}"]
        return self.execute("curl", *own, *arguments)

    @staticmethod
    def execute(*command):
        return subprocess.run(command, stdout=sys.stdout, stderr=sys.stderr).returncode

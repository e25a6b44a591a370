"""What single pages take for granted, and the kinds of block that only they have."""

import json
import os
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import b2p
from tests.docs import services, stand_ins
from tests.docs.pages import ROOT, Page
from tests.docs.reader import Reader
from tests.docs.samples import write_table


class WithFigure(Reader):
    figures = 1


class WithNothing(Reader):
    """For a page that makes its own data."""

    def prepare(self):
        self.names.clear()
        for path in self.folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()


class Method(WithNothing):
    figures = 3


class Input(Reader):
    def prepare(self):
        super().prepare()
        self.names |= {"pl": pl, "ids": ["i1", "i2", "i3"], "embeddings": np.eye(3)}


class Tuning(WithFigure):
    def run_json(self, text):
        Path("block.json").write_text(text)
        self.run_sh("b2p fit events.csv --config block.json -o block.b2p")
        given = json.loads(text)
        assert b2p.load("block.b2p").model == b2p.models.create(given["model"], given["settings"])


class Paper(Reader):
    def prepare(self):
        """Simulated logs, as long as the public ones, under their names."""
        super().prepare()
        for name, days in {"globo": 16, "movietweetings": 180, "movielens-small": 7000}.items():
            events, items = b2p.simulate("ml-20m", users=200, items=80, events=2000, days=days)
            write_table(events.with_columns(rating=5), Path(name, "events.parquet"))
            write_table(items, Path(name, "items.parquet"))


class Serving(Reader):
    def run_json(self, text):
        assert self.server.call("POST", "/v1/recommendations", json.loads(text))["items"]


class Deployment(Reader):
    def visit(self):
        self.key = os.environ["B2P_ADMIN_KEYS"]
        self.server.http.headers["authorization"] = f"Bearer {self.key}"
        self.server.post({"user_id": "u1", "item_id": "i7"})
        self.server.call("PUT", "/v1/items/i7", {"title": "Renamed"})

    def run_ini(self, text):
        services.verify_unit(text, self.folder)

    def run_nginx(self, text):
        assert "127.0.0.1:8000" in text
        services.verify_proxy(text.replace(":8000", f":{self.server.port}"), self.key)

    def run_sql(self, text):
        """In both databases it takes the events, and leaves the item."""
        import psycopg

        for connect in (
            partial(sqlite3.connect, "backup/model.b2p.sqlite"),
            partial(psycopg.connect, self.postgres),
        ):
            with closing(connect()) as log:
                assert log.execute(text).rowcount
                left = log.execute("SELECT user_id, item_id FROM b2p_log").fetchall()
                assert left == [(None, "i7")]


class Experiments(Reader):
    def prepare(self):
        super().prepare()
        b2p.fit(self.names["data"], "ease").save("ease.b2p")
        rng, size = np.random.default_rng(0), 400
        users = {"userid": range(size), "version": rng.choice(["old", "new"], size)}
        pl.DataFrame(users | {"retention_7": rng.random(size) < 0.2}).write_csv("users.csv")
        choices = {"item_id": rng.integers(4, size=size), "position": rng.integers(3, size=size)}
        choices |= {"click": rng.integers(2, size=size), "propensity_score": 0.25}
        pl.DataFrame(choices).write_csv("log.csv")
        strata = {"stratum": ["0", "1", "2", "3–5", "6–10", "11–20", "21+"]}
        pl.DataFrame(strata | {"action": ["control"] + ["ease"] * 6}).write_csv("by_stratum.csv")

    def visit(self):
        """They come two days after the start, and the reader is back two days after them."""
        lists = {f"u{n}": self.server.listed(user_id=f"u{n}") for n in range(1, 100)}
        self.server.post(*[{"user_id": u, "item_id": lists[u][0]} for u in [*lists][::2]])
        self.server.stop()
        self.server, days = None, 2 * 24 * 3600 * 10**6
        with closing(sqlite3.connect("model.b2p.sqlite")) as log, log:
            log.execute("UPDATE b2p_experiments SET started = started - ?", [days])
        self.enter_context(patch("time.time_ns", lambda now=time.time_ns: now() + 1000 * days))


class Surveys(Reader):
    def prepare(self):
        from tests.experiments.survey.studies import simulated

        super().prepare()
        self.answers = simulated(100)
        self.answers.write_csv("export.csv")
        Path("ab.toml").write_text("[variants.control]\n[variants.varied]\n")

    def visit(self):
        from tests.server.survey.visits import invited, visit

        answers = self.answers.drop("user_id", "condition", "plays").to_dicts()[:20]
        tokens = invited(self.server, *[f"u{n + 1}" for n in range(len(answers))])
        for token, own in zip(tokens, answers, strict=True):
            visit(self.server, "list", token).raise_for_status()
            visit(self.server, "answers", token, answers=own).raise_for_status()


class Spark(Reader):
    def prepare(self):
        from pyspark.sql import SparkSession

        super().prepare()
        os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
        settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1"}
        settings |= {"spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
        settings |= {"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
        builder = SparkSession.builder.master("local[1]").config(map=settings)
        self.names["spark"] = spark = self.enter_context(builder.getOrCreate())
        spark.read.parquet("events.parquet").createTempView("events")

    def resolved(self, text):
        for printed, stand_in in stand_ins.ON_SPARK.items():
            text = text.replace(printed, stand_in)
        return super().resolved(text)


class Contributing(Reader):
    """In a copy of the checkout, whose `b2p` and `pytest` are processes of their own."""

    def prepare(self):
        for name in ("src", "tests", "docs"):
            shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("*.nb[ic]"))
        shutil.copy(ROOT / "pyproject.toml", ".")
        # Numba finds compiled kernels by their source's path, so these stay where they are.
        Path("src/b2p/kernels/__init__.py").write_text(f"__path__ = {b2p.kernels.__path__}")
        os.environ["PYTHONPATH"] = str(self.folder / "src")
        for name in ("b2p", "pytest"):
            self.terminal.programs[name] = partial(self._run_module, name)

    def _run_module(self, name, arguments):
        return self.execute(sys.executable, "-m", name, *arguments)

    def save(self, path, text):
        """A file that exists gets one more line, and no more."""
        if path.exists():
            assert text.count("\n") == 1
            text = path.read_text(encoding="utf-8") + text
        super().save(path, text)


SCENES = {
    "architecture": WithFigure,
    "auto": WithFigure,
    "contributing": Contributing,
    "deployment": Deployment,
    "experiments": Experiments,
    "input": Input,
    "method": Method,
    "paper": Paper,
    "serving": Serving,
    "spark": Spark,
    "surveys": Surveys,
    "tuning": Tuning,
    "walkthrough": WithNothing,
}


def follow(path, folder):
    with SCENES.get(path.stem, Reader)(folder) as reader:
        reader.follow(Page(path))

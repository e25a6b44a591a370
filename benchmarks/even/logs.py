"""What the cases work on. Each part is made when it is first asked for, which is never timed."""

import shutil
from contextlib import ExitStack
from datetime import timedelta
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import b2p
from b2p.data.writing import write_table
from b2p.experiments.survey import Questionnaire
from benchmarks.even.shapes import SHAPES, SIZES
from tests.serving import Server

EXPERIMENT = "name = 'even'\n[variants.control]\n[variants.other]\n"
_SETTINGS = {"mult-vae": {"max_updates": 10}, "bpr": {"epochs": 10}, "funk-svd": {"epochs": 10}}


class Log(ExitStack):
    def __init__(self, shape: str, size: str) -> None:
        super().__init__()
        self.shape, self.size = SHAPES[shape], SIZES[size]
        self.k, self.options = self.shape.k, self.shape.options
        self.events, self.items = self.shape.frames(self.size)
        self.folder = Path(self.enter_context(TemporaryDirectory(prefix="b2p-even-")))
        self._fitted: dict[str, b2p.Recommender] = {}
        self._serial = count()

    def path(self, suffix: str | None = None) -> Path:
        """One that is not yet used."""
        return self.folder / f"{next(self._serial)}.{suffix or self.shape.suffix}"

    def file(self, name: str) -> Path:
        """The frame of that name, in the shape's format."""
        if not (path := self.folder / f"{name}.{self.shape.suffix}").exists():
            frame = getattr(self, name)
            if self.shape.suffix == "csv":
                frame = frame.with_columns(pl.col(pl.List(pl.String)).list.join("|"))
            write_table(iter([frame]), path)
        return path

    @cached_property
    def data(self) -> b2p.Dataset:
        return b2p.Dataset.from_frame(self.events, self.items, **self.options)

    def fit(self, name: str) -> b2p.Recommender:
        """Afresh. The slowest learners get fewer passes, which changes no ratio."""
        fitted = b2p.fit(self.data, b2p.models.MODELS[name](**_SETTINGS.get(name, {})))
        self._fitted = {"auto": self._fitted.get("auto"), name: fitted}
        return fitted

    def fitted(self, name: str = "auto") -> b2p.Recommender:
        return self._fitted.get(name) or self.fit(name)

    def saved(self, name: str = "auto") -> Path:
        if not (path := self.folder / f"{name}.b2p").exists():
            self.fitted(name).save(path)
        return path

    def spare(self) -> Path:
        """A model file that may be changed."""
        return shutil.copy(self.saved(), self.path("b2p"))

    @cached_property
    def user(self) -> int | str:
        """Whom single requests are for: the shape's heavy user, or else one with eight events."""
        sizes = self.events.group_by("user_id", maintain_order=True).len()
        heavy = sizes.filter(user_id=0) if sizes["user_id"].dtype.is_integer() else sizes.clear()
        return pl.concat([sizes.filter(len=8), heavy])["user_id"][-1]

    @cached_property
    def history(self) -> int:
        """How many items that user has."""
        return self.events.filter(user_id=self.user)["item_id"].n_unique()

    @cached_property
    def item(self) -> int | str:
        """The one with the most events."""
        return self.events["item_id"].mode().min()

    @cached_property
    def users(self) -> pl.DataFrame:
        """One for every 200 events, with `user` among them."""
        ids = self.events["user_id"].unique(maintain_order=True)
        some = ids.sample(self.size // 200, seed=0).to_list()
        return pl.DataFrame({"user_id": list(dict.fromkeys([self.user, *some]))})

    @cached_property
    def pairs(self) -> pl.DataFrame:
        items = self.events["item_id"].sample(self.users.height, seed=0)
        return self.users.with_columns(items)

    @cached_property
    def news(self) -> pl.DataFrame:
        """A thousand more events, just after the last. Some of them are `user`'s."""
        rows = self.events.tail(1000).with_columns(pl.col("item_id").reverse())
        whose = pl.when(pl.int_range(1000) % 100 == 0).then(pl.lit(self.user)).otherwise("user_id")
        later = pl.col("^timestamp$").max() + timedelta(seconds=1)
        return rows.with_columns(whose.alias("user_id"), later)

    def event(self) -> dict:
        """One of `user`'s, with another item each time."""
        return self.news.row(next(self._serial) % 1000, named=True) | {"user_id": self.user}

    @cached_property
    def lists(self) -> pl.DataFrame:
        return self.fitted().recommend(self.users["user_id"], self.k)

    @cached_property
    def outcomes(self) -> pl.DataFrame:
        """An A/B test with a row for each user."""
        rng = np.random.default_rng(0)
        users = self.events.group_by("user_id", maintain_order=True).agg(plays=pl.len())
        start = pl.datetime(2025, 1, 1) + pl.int_range(pl.len()) * timedelta(days=14) / users.height
        return users.with_columns(
            variant=pl.Series(rng.choice(["control", "other"], users.height)),
            timestamp=start,
            clicked=rng.integers(2, size=users.height),
        )

    @cached_property
    def choices(self) -> pl.DataFrame:
        """Each event as the logged choice of a policy."""
        return self.events.select(
            "user_id",
            action="item_id",
            reward=(pl.col("rating") > 3).cast(pl.Int8),
            probability=pl.len().over("item_id") / pl.len(),
        )

    @cached_property
    def answers(self) -> pl.DataFrame:
        """A survey with a participant for every hundred events."""
        rng, people, columns = np.random.default_rng(0), self.size // 100, {}
        for statements in Questionnaire.read().constructs.values():
            view = rng.normal(size=people)
            for statement in statements:
                own = (-view if statement.reversed else view) + rng.normal(0, 0.7, people)
                columns[statement.id] = (3 + own).round().clip(1, 5).astype(int)
        return pl.DataFrame(columns | {"condition": rng.choice(["control", "other"], people)})

    @cached_property
    def experiment(self) -> Path:
        (path := self.path("toml")).write_text(EXPERIMENT)
        return path

    @cached_property
    def server(self) -> Server:
        """With an experiment and a survey, so that every route answers."""
        options = "--refit", "never", "--experiment", self.experiment, "--survey"
        return self.enter_context(Server(self.spare(), *options))

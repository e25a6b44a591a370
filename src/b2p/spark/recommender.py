"""A fitted model whose users are on the executors."""

import io
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np
import polars as pl
import pyarrow as pa  # type: ignore[import-untyped]
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from b2p import models
from b2p.data.ids import Ids
from b2p.data.scattered.chunks import Files
from b2p.data.scattered.dataset import ScatteredDataset
from b2p.data.scattered.state import Overview, ScatteredState, Users
from b2p.data.state import State
from b2p.data.writing import Target, check_writable, table_format, write_table
from b2p.errors import InputError, check_whole
from b2p.recommender import Recommender, in_parts, model_file
from b2p.recommender.fitting import model_of
from b2p.recommender.model_file import Fitted
from b2p.recommender.naming import SomeIds, asked_users
from b2p.recommender.part_ranking import PartRanking, Prepare
from b2p.recommender.rules import RuleOptions
from b2p.spark.parts import OnSpark
from b2p.spark.reading import MOST_PARTITIONS, PART_EVENTS, is_url, read
from b2p.spark.sessions import cause_of, refusals, session

SomeUsers = DataFrame | SomeIds | None
Frames = Iterator[pl.DataFrame]

_NEVER = "a folder of lists is never written over"


class SparkRecommender:
    """`b2p.spark.fit` or `b2p.spark.load` makes one. To serve or update it, save it."""

    def __init__(self, fitted: Fitted) -> None:
        self.model, self._fitted = fitted.model, fitted
        self._state = cast(ScatteredState, fitted.state)
        self._held = cast(OnSpark[Users], self._state.held)

    @property
    def notes(self) -> tuple[str, ...]:
        return self._fitted.remarks + self._fitted.scorer.notes

    def save(self, path: Target) -> None:
        """Write the file that `b2p.load` opens, on the driver's machine, a part at a time."""
        in_parts.save(path, self._fitted)

    def recommend(
        self,
        users: SomeUsers = None,
        k: int = 20,
        *,
        titles: bool = False,
        reasons: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> DataFrame:
        """As `Recommender.recommend`, but a Spark DataFrame that the executors fill.

        `users` may be a DataFrame of ids: its `user_id`, or its only column.
        """
        blank, lists = self._lists(users, k, titles, reasons, rules)
        schema = blank.cast({"source": pl.String}).to_arrow().schema
        rows = lists.rdd.flatMap(lambda frames: ((_packed(frame),) for frame in frames))
        packed = SparkSession(rows.context).createDataFrame(rows, "lists binary")

        def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                for blob in batch.column(0):
                    table = pa.ipc.open_stream(blob.as_buffer()).read_all()
                    yield from table.cast(schema).to_batches(2**16)

        return packed.mapInArrow(unpack, from_arrow_schema(schema))

    def stream(
        self,
        users: SomeUsers = None,
        k: int = 20,
        *,
        titles: bool = False,
        reasons: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> Iterator[pl.DataFrame]:
        """The lists as Polars frames on the driver, part by part. There is at least one."""
        blank, lists = self._lists(users, k, titles, reasons, rules)
        yield blank
        yield from map(pl.read_ipc_stream, lists.stream(partial(map, _packed)))

    def write_lists(
        self,
        path: Target,
        users: SomeUsers = None,
        k: int = 20,
        *,
        titles: bool = False,
        reasons: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> None:
        """To one file, as its extension says; with none, or to a URL, a new folder of Parquet.

        The executors write a folder themselves. It gets its name only when it is whole, or at
        a URL its _SUCCESS file.
        """
        if isinstance(path, str) and is_url(path):
            _write_url(self.recommend(users, k, titles=titles, reasons=reasons, **rules), path)
        elif Path(path).suffix:
            table_format(path)
            write_table(self.stream(users, k, titles=titles, reasons=reasons, **rules), path)
        else:
            with _new_folder(path) as folder:
                _write_parts(self._lists(users, k, titles, reasons, rules)[1], folder)

    def __repr__(self) -> str:
        return f"SparkRecommender({self.model.name}, {self._held.count:,} partitions)"

    def _lists(
        self, users: SomeUsers, k: int, titles: bool, reasons: bool, rules: RuleOptions
    ) -> tuple[pl.DataFrame, OnSpark[Frames]]:
        """A frame with no rows, and each part's frames."""
        state, model, count = self._state, self.model, self._held.count
        ranking = PartRanking([self._fitted.scorer], state, bool(rules.get("repeats")))

        def frames(part: Users, asked: pl.Series | None, prepared: Prepare) -> Frames:
            (scorer,), own = prepared(part)
            recommender = Recommender(Fitted(model, scorer, own, ()))
            return recommender.stream(asked, k, titles=titles, reasons=reasons, **rules)

        # Bad rules are refused here, before any task starts.
        nobody = Users.of(state.overview.without_users())
        nobody = nobody._replace(
            ids=self._held.total(lambda part: part.ids.clear(), lambda a, _: a)
        )
        ids = None if users is None else asked_users(state.overview.state(nobody), _ids(users))[0]
        blank = next(frames(nobody, None, ranking.alone))
        if ids is None:
            lists = ranking.map(self._held, lambda part, prepared: frames(part, None, prepared))
            return blank, cast(OnSpark[Frames], lists)
        asked = self._held.shared(ids)
        known = self._held.total(lambda part: _holds(part, asked()), np.logical_or)
        # Users whom no part knows are dealt out among them all.
        dealt = self._held.shared(np.where(known, -1, np.arange(len(ids)) % count))

        def some(at: int, parts: Iterable[Users]) -> Iterator[tuple[Users, pl.Series]]:
            return ((p, asked().filter(_holds(p, asked()) | (dealt() == at))) for p in parts)

        kind = pl.Schema({"user_id": ids.dtype})
        lists = ranking.map(
            OnSpark(self._held.rdd.mapPartitionsWithIndex(some)),
            lambda pair, prepared: (frame.cast(kind) for frame in frames(*pair, prepared)),
        )
        return blank.cast(kind), cast(OnSpark[Frames], lists)


def fit(
    events: DataFrame | Files | ScatteredDataset,
    model: models.Model | str | None = None,
    **reading: Any,
) -> SparkRecommender:
    """Train a model on what `read` takes, with its keyword arguments, or on what it gave."""
    chosen = model_of(model)
    if isinstance(events, ScatteredDataset) and reading:
        raise InputError(f"the log is already read, so {next(iter(reading))} comes too late")
    data = events if isinstance(events, ScatteredDataset) else read(events, **reading)
    return SparkRecommender(in_parts.fit_in_parts(data, chosen))


def load(path: Target, partitions: int | None = None) -> SparkRecommender:
    """Open a model file that every executor sees at this path. Each maps its own users."""
    if partitions is not None:
        check_whole(partitions, "partitions", 1, MOST_PARTITIONS)
    fitted, file = model_file.load(path, mapped=True), Path(path).expanduser().resolve()
    whole, context, stamp = fitted.state, session().sparkContext, _stamp(file)
    slots, users = context.defaultParallelism, len(whole.users)
    count = partitions or (len(whole.histories.items) // (PART_EVENTS * slots) + 1) * slots
    edges = sorted({0, *np.linspace(0, users, count + 1).astype(int).tolist()})
    runs = list(pairwise(edges)) or [(0, 0)]
    held = OnSpark(context.parallelize(runs, len(runs))).map(
        lambda run: Users.of(_mapped(file, stamp).between(*run))
    )
    overview = Overview(whole.catalogue, whole.clock, whole.min_rating)
    return SparkRecommender(fitted._replace(state=ScatteredState(overview, held)))


@lru_cache(maxsize=1)
def _mapped(file: Path, stamp: bytes) -> State:
    if not file.is_file():
        raise InputError(f"an executor does not see {file}; put it on storage that they all share")
    if _stamp(file) != stamp:
        raise InputError(f"{file} has changed since it was opened, or differs on an executor")
    return model_file.load(file, mapped=True).state


def _stamp(file: Path) -> bytes:
    """The preamble, whose checksum covers those of all the arrays."""
    with file.open("rb") as stream:
        return stream.read(32)


def _ids(users: DataFrame | SomeIds) -> SomeIds:
    if not isinstance(users, DataFrame):
        return users
    if "user_id" not in users.columns and len(users.columns) != 1:
        raise InputError("a frame of users needs a user_id column, or only one column")
    column = users.select("user_id") if "user_id" in users.columns else users
    return pl.DataFrame(column.distinct().toArrow()).to_series()


def _holds(part: Users, ids: pl.Series) -> Any:
    return Ids(part.ids).find(ids) >= 0


def _packed(frame: pl.DataFrame) -> bytes:
    stream = io.BytesIO()
    frame.write_ipc_stream(stream, compat_level=pl.CompatLevel.oldest())
    return stream.getvalue()


def _write_url(lists: DataFrame, url: str) -> None:
    try:
        with refusals():
            lists.write.parquet(url)
    except AnalysisException as error:
        there = error.getCondition() == "PATH_ALREADY_EXISTS"
        cause = f"it is there already; {_NEVER}" if there else cause_of(error)
        raise InputError(f"cannot write {url}: {cause}") from error


def _write_parts(lists: OnSpark[Frames], folder: Path) -> None:
    """Straight from Python, which is several times as quick as by way of the JVM."""

    def write(at: int, parts: Iterable[Frames]) -> list[str]:
        (frames,), name = parts, f"part-{at:05}.parquet"
        if not folder.is_dir():
            raise InputError(f"an executor does not see {folder.parent}, where the lists are to go")
        write_table((frame.cast({"source": pl.String}) for frame in frames), folder / name)
        return [name]

    with refusals():
        written = lists.rdd.mapPartitionsWithIndex(write).collect()
    for file in folder.iterdir():
        if file.name not in written:  # what a lost executor had begun
            file.unlink()


@contextmanager
def _new_folder(target: Target) -> Iterator[Path]:
    """A folder that gets the name `target` only if the block finishes."""
    path = Path(target).expanduser().resolve()
    if path.exists():
        raise InputError(f"{target} is there already; {_NEVER}")
    draft = check_writable(path).with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.part")
    draft.mkdir()
    try:
        yield draft
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)

"""From a Spark DataFrame, or from files that the executors can see, to a dataset in parts."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, Unpack

import pyarrow as pa  # type: ignore[import-untyped]
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from b2p.data.dataset import Instant
from b2p.data.durations import Duration
from b2p.data.reading import Events, ReadOptions, Source
from b2p.data.reading.event_columns import event_columns
from b2p.data.reading.frames import frame_table
from b2p.data.reading.options import check_options
from b2p.data.scattered import chunks
from b2p.data.scattered.chunks import Files, chunk_of, stretches
from b2p.data.scattered.dataset import ScatteredDataset
from b2p.data.scattered.reading import scatter
from b2p.errors import InputError, check_whole
from b2p.spark.parts import OnSpark
from b2p.spark.sessions import cause_of, refusals, session

PART_EVENTS, MOST_PARTITIONS = 2**21, 2**20


def read(
    events: DataFrame | Files,
    items: DataFrame | Source | None = None,
    *,
    partitions: int | None = None,
    horizon: Duration | None = None,
    now: Instant | None = None,
    min_rating: float | None = None,
    **options: Unpack[ReadOptions],
) -> ScatteredDataset:
    """As `Dataset.read`, but the log stays on the executors. `b2p.evaluate` takes it too.

    Args:
        events: A Spark DataFrame; files at paths that every executor sees; or the URL of Parquet
            files, which Spark reads.
        items: The catalogue, which the driver holds.
        partitions: How many parts the users are divided among. By default, by the log's size.
    """
    check_options(options)
    if partitions is not None:
        check_whole(partitions, "partitions", 1, MOST_PARTITIONS)
    spark = events.sparkSession if isinstance(events, DataFrame) else session()
    log, catalogue = _opened(spark, events), _opened(spark, items)
    if isinstance(log, DataFrame):
        with refusals():
            rows, parts = log.count(), _from_frame(log, options)
    else:
        pieces = [piece._replace(path=piece.path.absolute()) for piece in stretches(log, options)]
        rows = sum(piece.rows for piece in pieces)
        parts = OnSpark(spark.sparkContext.parallelize(pieces, len(pieces))).map(
            lambda piece: piece.chunks(options)
        )
    rounds = rows // (PART_EVENTS * parts.slots) + 1
    return scatter(
        parts,
        partitions or rounds * parts.slots,
        catalogue.toArrow() if isinstance(catalogue, DataFrame) else catalogue,
        horizon=horizon,
        now=now,
        min_rating=min_rating,
        **options,
    )


def is_url(name: object) -> bool:
    return isinstance(name, str) and "://" in name


def _opened(spark: SparkSession, source: Any) -> Any:
    names = source if isinstance(source, list | tuple) else [source]
    if not any(map(is_url, names)):
        return source
    try:
        return spark.read.parquet(*map(os.fspath, names))
    except PySparkException as error:
        raise InputError(f"Spark cannot read {names[0]}: {cause_of(error)}") from error


def _from_frame(frame: DataFrame, options: ReadOptions) -> OnSpark[Iterator[Events]]:
    """Only the columns that play a part leave the JVM, as Arrow batches."""
    header = frame_table(frame.limit(0).toArrow())
    columns = dict.fromkeys(event_columns(header, options).values())
    chosen = frame.select(*("`{}`".format(name.replace("`", "``")) for name in columns))
    size = chunks.CHUNK_ROWS

    # It runs in a Python worker of its own, and is defined here so that it imports no b2p there.
    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        waiting = iter(batches)
        for first in waiting:
            sink, rows = pa.BufferOutputStream(), 0
            with pa.ipc.new_stream(sink, first.schema) as stream:
                for batch in chain([first], waiting):
                    stream.write_batch(batch)
                    if (rows := rows + batch.num_rows) >= size:
                        break
            yield pa.record_batch({"chunk": [sink.getvalue().to_pybytes()]})

    packed = chosen.mapInArrow(pack, "chunk binary").rdd
    if not packed.getNumPartitions():
        raise InputError("the frame has no events")
    return OnSpark(packed.mapPartitions(lambda rows: [(_chunk(row[0], options) for row in rows)]))


def _chunk(packed: bytes, options: ReadOptions) -> Events:
    chunk = chunk_of(frame_table(pa.ipc.open_stream(pa.py_buffer(packed)).read_all()), options)
    # A row's number within a batch would lead nobody to it.
    notes = tuple(replace(note, reason=note.reason.split(" (")[0]) for note in chunk.notes)
    return replace(chunk, notes=notes)

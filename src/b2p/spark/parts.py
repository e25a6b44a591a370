"""Parts on a cluster: an RDD with one element in each partition."""

import os
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any, TypeVar

from pyspark import RDD, StorageLevel, TaskContext
from threadpoolctl import threadpool_limits

from b2p.data.parts import Parts, plus
from b2p.spark.sessions import refusals

T = TypeVar("T")
R = TypeVar("R")


class OnSpark(Parts[T]):
    """Spark makes a lost part again from its lineage, so losing an executor changes nothing."""

    def __init__(self, rdd: "RDD[T]") -> None:
        self.rdd, self.count = rdd, rdd.getNumPartitions()
        self.slots = rdd.context.defaultParallelism

    def map(self, work: Callable[[T], R]) -> "OnSpark[R]":
        return OnSpark(self.rdd.map(self._task(work)))

    def total(self, work: Callable[[T], R], add: Callable[[R, R], R] = plus) -> R:
        results = self.map(work).rdd
        with refusals():
            return results.treeReduce(add) if self.count > 8 else results.reduce(add)

    def stream(self, work: Callable[[T], Iterable[R]]) -> Iterator[R]:
        # Stored first: fetching alone would run the parts one after another.
        results = self.rdd.flatMap(self._task(work)).persist(StorageLevel.DISK_ONLY)
        try:
            with refusals():
                results._jrdd.count()  # in the JVM, which need not hand them back to be counted
                yield from results.toLocalIterator()
        finally:
            results.unpersist()

    def exchange(
        self, send: Callable[[T], Iterable[tuple[int, R]]], count: int
    ) -> "OnSpark[list[R]]":
        task = self._task(send)

        def post(sender: int, parts: Iterable[T]) -> Iterator[tuple[int, tuple[Any, R]]]:
            sent = (pair for part in parts for pair in task(part))
            return ((to, ((sender, at), value)) for at, (to, value) in enumerate(sent))

        def receive(pairs: Iterable[tuple[int, tuple[Any, R]]]) -> list[list[R]]:
            ordered = sorted((stamped for _, stamped in pairs), key=itemgetter(0))
            return [[value for _, value in ordered]]

        shuffled = self.rdd.mapPartitionsWithIndex(post).partitionBy(count, int)
        return OnSpark(shuffled.mapPartitions(receive))

    def beside(self, one: Parts[R]) -> "OnSpark[tuple[T, R]]":
        assert isinstance(one, OnSpark)
        return OnSpark(self.rdd.cartesian(one.rdd))

    def kept(self) -> "OnSpark[T]":
        return OnSpark(self.rdd.persist(StorageLevel.MEMORY_AND_DISK))

    def shared(self, value: R) -> Callable[[], R]:
        broadcast = self.rdd.context.broadcast(value)
        return lambda: broadcast.value

    def _task(self, work: Callable[[T], R]) -> Callable[[T], R]:
        """With as many threads as the task has cores; one that runs alone may take them all."""
        alone = self.count == 1

        def task(part: T) -> R:
            context = TaskContext.get()
            assert context is not None
            _use_threads(min(os.cpu_count() or 1, 8) if alone else context.cpus())
            return work(part)

        return task


def _use_threads(count: int) -> None:
    if os.environ.get("B2P_THREADS") != str(count):
        os.environ["B2P_THREADS"] = str(count)
        threadpool_limits(count)

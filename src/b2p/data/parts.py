"""Something too large to hold at once, in parts that are worked on one at a time.

A pass over a log is written once, as a function of one part whose results add up. Memory, a folder
on disk and a Spark cluster differ only in where they keep the parts and run that function.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def plus(one: Any, other: Any) -> Any:
    """Their sum; of two tuples, entry by entry."""
    if isinstance(one, tuple):
        return tuple(plus(a, b) for a, b in zip(one, other, strict=True))
    return one + other


class Parts(ABC, Generic[T]):
    """There is at least one part. Work may run twice, or in another process, so it must be pure."""

    count: int
    slots = 1  # how many parts are worked on at once

    @abstractmethod
    def map(self, work: Callable[[T], R]) -> "Parts[R]":
        """The work may be done anew at each use of the result."""

    @abstractmethod
    def total(self, work: Callable[[T], R], add: Callable[[R, R], R] = plus) -> R: ...

    @abstractmethod
    def stream(self, work: Callable[[T], Iterable[R]]) -> Iterator[R]:
        """All that the work gives, part by part, holding one part's at most."""

    def exchange(
        self, send: Callable[[T], Iterable[tuple[int, R]]], count: int
    ) -> "Parts[list[R]]":
        """`count` new parts: what was sent to each number, in the order of the senders."""
        boxes: list[list[R]] = [[] for _ in range(count)]
        for to, value in self.stream(send):
            boxes[to].append(value)
        return Held(boxes)

    def beside(self, one: "Parts[R]") -> "Parts[tuple[T, R]]":
        """Each part, with the only part of `one`."""
        (value,) = one.stream(lambda part: [part])
        return self.map(lambda part: (part, value))

    def kept(self) -> "Parts[T]":
        """The same parts, stored if there is a place for them, so as not to be made again."""
        return self

    def shared(self, value: R) -> Callable[[], R]:
        """A handle that work can carry in place of a large value."""
        return lambda: value


class Lazy(Parts[T]):
    """Parts in this process, each made when its turn comes."""

    def __init__(self, makers: Sequence[Callable[[], T]]) -> None:
        self._makers, self.count = makers, len(makers)

    def map(self, work: Callable[[T], R]) -> Parts[R]:
        return Lazy(self._then(work))

    def total(self, work: Callable[[T], R], add: Callable[[R, R], R] = plus) -> R:
        return reduce(add, (make() for make in self._then(work)))

    def stream(self, work: Callable[[T], Iterable[R]]) -> Iterator[R]:
        for make in self._makers:
            yield from work(make())

    def _then(self, work: Callable[[T], R]) -> list[Callable[[], R]]:
        return [partial(lambda make: work(make()), make) for make in self._makers]


class Held(Lazy[T]):
    """Parts that are all in memory, as is what is made of them."""

    def __init__(self, values: Sequence[T]) -> None:
        super().__init__([partial(lambda value: value, value) for value in values])

    def map(self, work: Callable[[T], R]) -> Parts[R]:
        return Held([make() for make in self._then(work)])

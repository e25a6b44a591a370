"""The paths of a structural model, as a directed graph."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from b2p.errors import InputError

CONDITION, BEHAVIOUR = "condition", "behaviour"

Arrow = tuple[str, str]  # from, to


def parse_paths(chains: Iterable[str], names: Sequence[str]) -> tuple[Arrow, ...]:
    """The arrows of chains such as "condition -> diversity -> satisfaction"."""
    known = {name.casefold(): name for name in (CONDITION, BEHAVIOUR, *names)}
    known.setdefault("behavior", BEHAVIOUR)
    arrows: list[Arrow] = []
    for chain in chains:
        steps = [step.strip() for step in re.split(r"[-–—]+>|→", chain)]
        if len(steps) < 2:
            raise InputError(f"the path {chain!r} has no arrow; write it as 'cause -> effect'")
        if unknown := [step for step in steps if step.casefold() not in known]:
            raise InputError(
                f"the path {chain!r} names {unknown[0]!r}, which is not a construct, `condition` "
                "or a column listed in `behaviour`"
            )
        arrows += pairwise(known[step.casefold()] for step in steps)
    if causes := [source for source, target in arrows if target == CONDITION]:
        raise InputError(f"a path leads from {causes[0]!r} to the condition, which is assigned")
    return tuple(dict.fromkeys(arrows))


def spelt_out(arrows: Iterable[Arrow], members: Mapping[str, Sequence[str]]) -> list[Arrow]:
    """The arrows with each name in `members` replaced by those that it stands for, or by none."""
    return list(
        dict.fromkeys(
            (one, other)
            for source, target in arrows
            for one in members.get(source, [source])
            for other in members.get(target, [target])
        )
    )


def ancestors(arrows: Sequence[Arrow]) -> dict[str, set[str]]:
    """Each variable's causes, near and far. Causes come before their effects."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for source, target in arrows:
        sorter.add(target, source)
    try:
        order = list(sorter.static_order())
    except CycleError as error:
        raise InputError(
            f"the model cannot be identified: the paths {' -> '.join(error.args[1])} form a "
            "loop, and the answers cannot tell how much runs each way; remove one of them"
        ) from None
    found: dict[str, set[str]] = {}
    for name in order:
        parents = [source for source, target in arrows if target == name]
        found[name] = set(parents).union(*(found[parent] for parent in parents))
    return found


def routes(arrows: Sequence[Arrow], source: str) -> Iterator[tuple[str, ...]]:
    """Every way onward from `source`, shortest first."""
    ways: list[tuple[str, ...]] = [(source,)]
    while ways := [(*way, to) for way in ways for start, to in arrows if start == way[-1]]:
        yield from ways

"""Which variant a user gets: a function of the salt, the shares and the id alone."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from b2p.data.ids import Id, id_text
from b2p.errors import InputError

_HALF = 2**32


class Draw(NamedTuple):
    """Two independent numbers in [0, 1) for each user: the halves of XXH3(salt, id)."""

    salt: str
    traffic: float = 1.0

    def place(self, user: Id) -> float | None:
        """The number that picks the user's variant. None if the other leaves the user out."""
        bits = xxh3_64_intdigest(f"{self.salt}\0{id_text(user)}".encode(errors="surrogatepass"))
        return (bits >> 32) / _HALF if bits % _HALF < self.traffic * _HALF else None


class Split(NamedTuple):
    """[0, 1) cut into stretches, each of which belongs to a variant."""

    cuts: tuple[float, ...]
    variants: tuple[str, ...]  # one more than the cuts

    @classmethod
    def of(cls, shares: Mapping[str, float], control: str) -> "Split":
        """Each treatment grows from a place of its own, and the control has what is left.

        So a treatment's users depend on its own share alone, and raising it only adds to them.
        Two treatments grow from the two ends. More have a lane each.
        """
        treatments = sorted(shares.keys() - {control})
        if len(treatments) == 2:
            first, last = treatments
            return cls(
                (shares[first], max(shares[first], 1 - shares[last])), (first, control, last)
            )
        lane = 1 / len(treatments)
        cuts: list[float] = []
        variants: list[str] = []
        for at, name in enumerate(treatments):
            if shares[name] > lane + 1e-9:
                raise InputError(
                    f"with {len(treatments)} treatments each can have a share of at most "
                    f"{lane:.4g}, and {name!r} has {shares[name]:.4g}; more would move users "
                    "between treatments as shares are raised"
                )
            end = (at + 1) * lane
            cuts += [min(at * lane + shares[name], end), end]
            variants += [name, control]
        return cls(tuple(cuts[:-1]), tuple(variants))

    def variant_at(self, place: float) -> str:
        return self.variants[bisect_right(self.cuts, place)]

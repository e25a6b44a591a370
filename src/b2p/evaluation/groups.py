"""The groups of users for which every figure is given, by their number of items at the time."""

from b2p.data import strata

_LAST = len(strata.NAMES) - 1

# The first and last stratum of each.
STRATA = {name: (at, at) for at, name in enumerate(strata.NAMES)}
KINDS = {"all": (0, _LAST), "new": (0, 0), "cold": (1, 2), "regular": (3, _LAST)}
GROUPS = KINDS | {"returning": (1, _LAST)} | STRATA

WHO = {
    "all": "any history",
    "new": "no items yet",
    "cold": "1 or 2 items",
    "regular": "3 or more items",
}

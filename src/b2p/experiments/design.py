"""What is settled before anyone looks at an experiment's results."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from b2p.errors import InputError, check_whole
from b2p.experiments.goals import Goal

Looks = Literal["daily", "once"]

MOST_VARIANTS = 20
SMALLEST_ALPHA = 1e-12  # Much further down, 1 − α rounds to 1.
PLANNED_USERS = 20_000


@dataclass(frozen=True)
class Design:
    metrics: Sequence[Goal]  # The first decides, and the others are only shown.
    guardrails: Sequence[Goal] = ()
    control: str | None = None
    shares: Mapping[str, float] | None = None  # None for equal ones
    alpha: float = 0.05
    looks: Looks | None = None  # None for daily if the data has times
    planned_users: int = PLANNED_USERS  # where the always-valid intervals are tightest
    cap: float | None = None  # the quantile at which each user's values are cut off

    def __post_init__(self) -> None:
        if not self.metrics:
            raise InputError("name a metric with --metric")
        if self.metrics[0].name in (goal.name for goal in self.guardrails):
            raise InputError(f"{self.metrics[0].name!r} is the main metric, so it is no guardrail")
        if any(goal.margin is not None for goal in self.metrics):
            raise InputError("only a guardrail takes a margin such as :2%")
        check_between(self.alpha, "alpha", 0, 0.5)
        if self.alpha < SMALLEST_ALPHA:
            raise InputError(f"alpha must be at least {SMALLEST_ALPHA:g}, not {self.alpha:g}")
        if self.cap is not None:
            check_between(self.cap, "cap", 0.5, 1)
        check_whole(self.planned_users, "planned_users", 1)
        if self.looks not in (None, "daily", "once"):
            raise InputError(f"looks is daily or once, not {self.looks!r}")
        for name, share in (self.shares or {}).items():
            check_between(share, f"the share of {name!r}", 0, math.inf)

    @property
    def goals(self) -> list[Goal]:
        """Each metric once, the main one first."""
        return list({goal.name: goal for goal in (*self.metrics, *self.guardrails)}.values())


def check_between(value: float, name: str, above: float, below: float) -> None:
    if not above < value < below:
        upper = f" and below {below:g}" if below < math.inf else ""
        raise InputError(f"{name} must be above {above:g}{upper}, not {value:g}")


def parse_fraction(value: str | float, name: str) -> float:
    """0.05 or "5%"."""
    text = str(value).strip()
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise InputError(f"{name} must be a number such as 0.05 or 5%, not {text[:40]!r}") from None


def parse_shares(texts: Sequence[str], option: str) -> dict[str, float]:
    """From "a=0.9" and "b=10%", or "a=0.9,b=10%"."""
    shares = {}
    for text in texts:
        for pair in text.split(",") if text.count("=") > 1 and "," in text else [text]:
            name, equals, share = pair.rpartition("=")
            if not equals:
                raise InputError(f"{option} takes NAME=SHARE, not {pair!r}")
            shares[name.strip()] = parse_fraction(share, option)
    return shares

"""A study's answers, one row for each participant."""

from dataclasses import dataclass, field

import polars as pl


@dataclass
class Answers:
    name: str  # of the source
    users: pl.Series  # text, or null where the source has no ids
    conditions: pl.Series  # text, or null where there is none
    ratings: pl.DataFrame  # by statement id, as given: not yet reversed
    behaviour: dict[str, pl.Series]
    notes: list[str] = field(default_factory=list)
    control: str | None = None  # where the source knows it

    @property
    def frame(self) -> pl.DataFrame:
        about = {"user_id": self.users, "condition": self.conditions}
        return pl.DataFrame(about | self.ratings.to_dict() | self.behaviour)

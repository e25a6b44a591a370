"""What the study's operations take and give. A participant is told no id, condition or history."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from b2p.data.durations import to_datetime
from b2p.store.surveys import Participation

MOST_PICKS = 20


class Visit(Struct, forbid_unknown_fields=True):
    invitation: Annotated[str, Meta(max_length=100, description="What follows # in the link.")]
    picks: Annotated[list[str], Meta(max_length=MOST_PICKS)] | None = None


class Submission(Struct, forbid_unknown_fields=True):
    invitation: Annotated[str, Meta(max_length=100)]
    answers: Annotated[dict[str, int], Meta(min_length=1, description="By statement id.")]


class Shown(Struct):
    item_id: str
    title: str
    genres: list[str]


class Wording(Struct):
    title: str
    introduction: str
    thanks: str
    language: str
    words: dict[str, str]
    scale: list[tuple[int, str]]
    statements: list[tuple[str, str]]


class Sheet(Struct):
    wording: Wording
    invitation: Annotated[str, Meta(description="To use from now on. A guest gets their own.")]
    items: Annotated[list[Shown], Meta(description="The list, or else the items to pick from.")]
    most_picks: Annotated[int, Meta(description="0 once there is a list.")] = 0
    answered: bool = False


class Saved(Struct):
    answers: int


class Inviting(Struct, forbid_unknown_fields=True):
    user_ids: Annotated[list[str | int], Meta(max_length=1_000)] = []
    guests: Annotated[int, Meta(ge=0, le=10**6, description="Places on one shared link.")] = 0
    days: Annotated[float, Meta(gt=0, le=3650, description="Until the links expire.")] = 30


class Link(Struct):
    user_id: Annotated[str | None, Meta(description="Null for the guests' link.")]
    link: Annotated[str, Meta(description="Put the server's public address before it.")]


class Links(Struct):
    links: list[Link]


class Sent(Struct):
    timestamp: datetime
    answers: dict[str, int]


class SurveyRecord(Struct):
    """A user's part in one study, for their export."""

    survey: str
    condition: str
    experiment: str | None
    picks: list[str]
    items: list[str]
    submissions: list[Sent]

    @classmethod
    def of(cls, own: Participation) -> "SurveyRecord":
        seen = own.showing
        sent = [Sent(to_datetime(moment), answers) for moment, answers in own.submissions]
        return cls(own.survey, seen.condition, seen.experiment, seen.picks, seen.items, sent)

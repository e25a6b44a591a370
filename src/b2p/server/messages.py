"""What the API takes and gives, beyond the recommender's own `Request` and `Entry`."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from b2p.data.ids import Id
from b2p.recommender import Entry
from b2p.recommender.naming import FloatId
from b2p.server import limits
from b2p.server.experiments.exports import StoredExposure
from b2p.server.survey.messages import SurveyRecord

_Text = Annotated[str, Meta(min_length=1, max_length=limits.ID_LENGTH)]
_Names = Annotated[list[_Text], Meta(max_length=limits.GENRES)] | str  # or as a|b
_Finite = Annotated[float, Meta(gt=-1e29, lt=1e29)]
GivenId = _Text | int | FloatId
Moment = Annotated[
    int | float | str,
    Meta(description="ISO 8601, in UTC if it has no zone; or s, ms, µs or ns since 1970."),
]
K = Annotated[int, Meta(ge=1, le=limits.K)]
Preview = Annotated[bool, Meta(description="No user will see it, so experiments do not count it.")]


class Strict(Struct, forbid_unknown_fields=True, kw_only=True):
    """A misspelt field is refused, since ignoring it would lose data or drop a rule."""


class ReadQuery(Strict, kw_only=True):
    after: Annotated[
        int, Meta(ge=0, description="Wait for this `position`, which a write to any replica gave.")
    ] = 0


class SimilarQuery(ReadQuery, kw_only=True):
    """The rules that fit in a URL."""

    k: K = 20
    titles: bool = False
    reasons: bool = False
    time: Annotated[str, Meta(description="When items must be available.")] | None = None
    repeats: bool | None = None
    allow: tuple[str, ...] | None = None
    deny: tuple[str, ...] | None = None
    genres: tuple[str, ...] | None = None
    exclude_genres: tuple[str, ...] | None = None
    pin: tuple[str, ...] | None = None
    max_per_genre: Annotated[int, Meta(ge=1)] | None = None
    offset: Annotated[int, Meta(ge=0, le=limits.OFFSET)] | None = None


class ListQuery(SimilarQuery, kw_only=True):
    user_id: str | None = None
    history: tuple[str, ...] = ()
    item_id: Annotated[str, Meta(description="List items like this one.")] | None = None
    preview: Preview = False


class ListsQuery(ReadQuery, kw_only=True):
    preview: Preview = False


class TrendingQuery(Strict, kw_only=True):
    k: Annotated[int, Meta(ge=1, le=100)] = 10


class Event(Struct, forbid_unknown_fields=True, gc=False):
    user_id: Annotated[GivenId | None, Meta(description="With null, it counts toward popularity.")]
    item_id: GivenId
    timestamp: Moment | None = None
    rating: _Finite | None = None
    event_id: Annotated[
        GivenId | None, Meta(description="Events with the same one count once, so retry freely.")
    ] = None


class ItemChange(Strict, kw_only=True):
    """A field that is left out keeps its value. Null opens that end of the availability window."""

    item_id: GivenId | None = None
    title: Annotated[str, Meta(max_length=limits.TITLE_LENGTH)] | None = None
    genres: _Names | None = None
    description: Annotated[str, Meta(max_length=limits.DESCRIPTION_LENGTH)] | None = None
    tags: _Names | None = None
    vector: Annotated[list[_Finite], Meta(min_length=1, max_length=limits.VECTOR)] | None = None
    published: Moment | None = None
    available_from: Moment | UnsetType | None = UNSET
    available_until: Moment | UnsetType | None = UNSET


class Pair(Struct, forbid_unknown_fields=True):
    user_id: GivenId | None
    item_id: GivenId


Events = Annotated[list[Event], Meta(max_length=limits.EVENTS)]
ItemChanges = Annotated[list[ItemChange], Meta(max_length=limits.ITEMS)]
Pairs = Annotated[list[Pair], Meta(max_length=limits.PAIRS)]


class Listing(Struct, gc=False, omit_defaults=True):
    items: list[Entry]
    variant: Annotated[str | None, Meta(description="Where an experiment made the list.")] = None


class Listings(Struct):
    lists: list[Listing]


class Committed(Struct):
    position: Annotated[int, Meta(description="In the log. Give it to a replica as `after`.")]


class Accepted(Committed):
    accepted: int
    duplicates: int


class Prediction(Struct):
    user_id: Id | None
    item_id: Id
    prediction: float


class Predictions(Struct):
    predictions: list[Prediction]


class Seen(Struct):
    item_id: Id
    title: str | None
    timestamp: datetime | None
    rating: float | None


class StoredEvent(Struct):
    item_id: str
    timestamp: datetime | None
    rating: float | None
    event_id: str | None
    received: datetime


class User(Struct):
    user_id: str
    history: Annotated[list[Seen], Meta(description="Each of their items once, the latest first.")]
    events: Annotated[list[StoredEvent], Meta(description="All that the log holds of them.")]
    surveys: Annotated[list[SurveyRecord], Meta(description="Their part in user studies.")]
    exposures: Annotated[list[StoredExposure], Meta(description="Their lists in experiments.")]


class Trending(Struct):
    strata: dict[str, list[dict[str, Any]]]


class Health(Struct):
    status: str
    faults: Annotated[list[str], Meta(description="What is failing: `log`, `file` or `refit`.")]


class ModelStatus(Struct):
    name: str
    file: str
    users: int
    items: int
    age_seconds: Annotated[float, Meta(description="Since its file was fitted or updated.")]
    position: int
    refitting: bool


class Status(Struct):
    version: str
    uptime_seconds: float
    model: ModelStatus
    counts: dict[str, int]
    requests: Annotated[dict[str, dict[str, int]], Meta(description="By operation and status.")]
    seconds: Annotated[dict[str, float], Meta(description="Spent answering, by operation.")]
    faults: dict[str, str]


class Problem(Struct, omit_defaults=True):
    error: str
    field: str | None = None

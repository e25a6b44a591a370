"""The names that people give to columns."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from b2p.data.reading.options import ReadOptions, named_column

_LONGEST_NAME = 1000  # Any cell may be tried as a name.


def _id_names(things: str) -> list[str]:
    nouns = things.split()
    return [noun + end for end in ("id", "ids", "key", "no", "code", "", "s") for noun in nouns]


# Best first: a table with both `user_id` and `session_id` is read by user.
SPELLINGS = {
    "user": [
        *_id_names("user customer visitor member client viewer reader listener subscriber"),
        *["uid", "useridx", "username", "reviewerid", "custid"],
        *_id_names("profile account person shopper buyer"),
        "sessionid",
    ],
    "item": [
        *_id_names("item movie product article content video film book track song"),
        *["iid", "itemidx", "stockcode", "sku", "asin", "parentasin", "isbn", "clickarticleid"],
        *_id_names("programme program show episode game anime news recipe business artist"),
    ],
    "time": [
        *["timestamp", "datetime", "eventtimestamp", "ts", "unixtime", "epoch"],
        *["unixreviewtime", "clicktimestamp", "invoicedate", "eventdate", "eventtime"],
        *["date", "time", "createdat", "tdat"],
    ],
    "rating": ["rating", "ratings", "stars", "starrating", "userrating", "bookrating", "score"],
    "quantity": ["quantity", "qty"],
    "title": [
        *["title", "itemtitle", "movietitle", "booktitle", "producttitle", "itemname"],
        *["productname", "moviename", "name", "headline", "description"],
    ],
    "genres": ["genres", "genre", "categories", "category", "categoryid", "class", "tags"],
    "description": [
        *["description", "itemdescription", "productdescription", "longdescription", "desc"],
        *["overview", "synopsis", "summary", "plot", "abstract", "body", "text"],
    ],
    "tags": ["tags", "tag", "keywords", "keyword"],
    "vector": ["vector", "embedding", "embeddings"],
    "published": [
        *["published", "publishedat", "publisheddate", "publishdate", "publicationdate"],
        *["publishtime", "pubdate", "released", "releasedat", "releasedate", "createdatts"],
        "releaseyear",
    ],
    "available_from": ["availablefrom", "availabilitystart", "validfrom"],
    "available_until": [
        *["availableuntil", "availableto", "availabilityend", "validuntil", "validto"],
        *["expires", "expiresat"],
    ],
    "rank": ["rank", "position", "pos"],
    "score": ["score", "prediction", "relevance"],
    "id": ["id", "ids"],
}


def name_key(name: str) -> str:
    """A name without case, punctuation, a unit such as "(UTC)" or RecBole's ":token"."""
    plain = unicodedata.normalize("NFKC", name[:_LONGEST_NAME]).casefold().strip()
    plain = re.sub(r":(token|float)(_seq)?$|(?<=.)\(.*\)$|[ _](utc|ms|us|ns)$", "", plain)
    return re.sub(r"[\W_]", "", plain)


def known_names(
    roles: tuple[str, ...], options: ReadOptions, others: Iterable[str] = ()
) -> dict[str, bool]:
    """Keys of the names that mark a header, and whether each is too odd to be a value instead."""
    keys = [*(key for role in roles for key in SPELLINGS[role]), *map(name_key, others)]
    names = {key: len(key) > 3 and key.endswith("id") for key in keys if key and not key.isdigit()}
    given = (named_column(options, role) for role in roles)
    return names | {name_key(name): True for name in given if name and not name.isdecimal()}


def names_users(known: Mapping[str, bool]) -> bool:
    """Whether the reader that knows these names looks for users, unlike that of a catalogue."""
    return "userid" in known

"""Which files of a folder or an archive to read."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from b2p.errors import InputError

_HIDDEN = re.compile(r"[._~].*|licen[cs]es?", re.I)  # of folders too, unlike site=shop.pl
_NOT_DATA = re.compile(
    r"^(readme|licen[cs]e|(thumbs\.db|desktop\.ini)$)|\.(md|pdf|html|py|pl|sh|b2p)$", re.I
)
# The names in a data set as MovieLens, RecBole and `b2p simulate` ship one.
_EVENTS = re.compile(r"u\.data|(ratings|events)\.[\w.]+|.+\.inter", re.I)
_ITEMS = re.compile(r"(movies|items)\.[\w.]+|.+\.item", re.I)
_EXTRAS = re.compile(
    r"(users|tags|links|genome-\w+|checksums)\.[\w.]+|u\.(genre|info|occupation)"
    r"|[ur][1-5ab]\.(base|train|test)|.+\.(user|kg|link|net)",
    re.I,
)


def data_files(name: str, members: Iterable[PurePath], of_users: bool) -> list[PurePath]:
    """All but the likes of _SUCCESS, a lock or a README, in order.

    Where events and items lie side by side, a reader `of_users` gets the one, and others the other.
    """
    shown = (file for file in members if not any(map(_HIDDEN.fullmatch, file.parts)))
    files = sorted(file for file in shown if not _NOT_DATA.search(file.name))
    # Beside other data it is a program's log; but events.log belongs with events.log.1.
    if any(".log" not in file.name.lower() for file in files):
        files = [file for file in files if file.suffix.lower() != ".log"]
    if not files:
        raise InputError(f"{name} has no data files in it")
    if not all(any(kind.fullmatch(file.name) for file in files) for kind in (_EVENTS, _ITEMS)):
        return files
    if of_users:
        # By what is known not to be events, so that more events under another name are not lost.
        return [f for f in files if not (_ITEMS.fullmatch(f.name) or _EXTRAS.fullmatch(f.name))]
    return [file for file in files if _ITEMS.fullmatch(file.name)]

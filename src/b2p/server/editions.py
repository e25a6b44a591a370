"""Tell a new model file from the same one, saved again with more of the log in it.

An erasure rewrites the file. A note beside it then says that this is still the same *edition*,
so that other workers need not load it again, and a refit that is under way may still replace it.
"""

import glob
import shutil
from pathlib import Path
from typing import NamedTuple

import msgspec

from b2p.data.writing import check_writable, replacing
from b2p.errors import InputError
from b2p.recommender import Recommender


class Stamp(NamedTuple):
    inode: int
    size: int
    written: int  # nanoseconds

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        try:
            found = path.stat()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        return cls(found.st_ino, found.st_size, found.st_mtime_ns)


class Copy(msgspec.Struct):
    """A file that continues an edition, up to a position in a log."""

    edition: Stamp
    log: str
    position: int
    stamp: Stamp | None = None
    replaced: Stamp | None = None


def hidden_beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name[:100]}.{suffix}")


def edition_of(path: Path) -> Stamp:
    stamp, copy = Stamp.of(path), _noted(path)
    return copy.edition if copy and stamp in (copy.stamp, copy.replaced) else stamp


def reaches(path: Path, log: str, position: int) -> bool:
    """Whether the file is known to include this much of the log."""
    copy = _noted(path)
    return bool(
        copy and (copy.stamp, copy.log) == (Stamp.of(path), log) and copy.position >= position
    )


def replace(path: Path, recommender: Recommender, edition: Stamp, copy: Copy | None) -> bool:
    """Save over the file, unless it is no longer this edition. Call it while `taking_turns`."""
    target = check_writable(path)
    draft = hidden_beside(target, "next")
    remove_drafts(target)
    try:
        draft.touch(0o600)
        recommender.save(draft)
        shutil.copymode(target, draft)
        if edition_of(path) != edition:
            return False
        if copy:
            copy.stamp, copy.replaced = Stamp.of(draft), Stamp.of(path)
            with replacing(hidden_beside(path, "edition")) as note:
                note.write(msgspec.json.encode(copy))
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
    return True


def remove_drafts(path: Path) -> None:
    """What a killed writer left may hold users who have since been erased."""
    name = glob.escape(path.name[:100])
    for pattern in (f".{name}.{'?' * 8}.part", f"..{name}.next.*.part", f".{name}.next"):
        for draft in path.parent.glob(pattern):
            draft.unlink(missing_ok=True)


def _noted(path: Path) -> Copy | None:
    try:
        return msgspec.json.decode(hidden_beside(path, "edition").read_bytes(), type=Copy)
    except (OSError, msgspec.DecodeError):
        return None

"""The forms that every analysis takes: text, JSON and a page."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import msgspec

from b2p.data.writing import Target, replacing
from b2p.report.parts import Page
from b2p.text import printable


class Reportable(ABC):
    title: ClassVar[str]  # of the page

    @property
    @abstractmethod
    def text(self) -> str:
        """The verdict and the main tables, safe to print on a terminal."""

    @property
    def problems(self) -> list[str]:
        """What was asked for and could not be given."""
        return []

    @property
    def notes(self) -> list[str]:
        """What was decided or left out."""
        return []

    @abstractmethod
    def _content(self) -> dict[str, Any]:
        """The JSON less its notes, in any types that msgspec encodes."""

    @abstractmethod
    def _page(self, title: str) -> Page: ...

    def to_dict(self) -> dict[str, Any]:
        """What `to_json` writes. A figure that cannot be had is None."""
        plain: dict[str, Any] = msgspec.json.decode(self._encoded())
        return plain

    def to_json(self, path: Target | None = None) -> str:
        """Everything but users' own values, also written to `path` if given."""
        return _written(msgspec.json.format(self._encoded()).decode(), path)

    def to_html(self, path: Target | None = None, *, title: str | None = None) -> str:
        """The report: one page that needs no other file, also written to `path` if given."""
        return _written(self._page(title or self.title).html(), path)

    def __str__(self) -> str:
        return "\n".join([self.text, "", *map(printable, self.problems + self.notes)]).rstrip()

    __repr__ = __str__

    def _encoded(self) -> bytes:
        return msgspec.json.encode(self._content() | {"notes": self.problems + self.notes})


def paragraphs(*blocks: list[str]) -> str:
    """Blocks of lines, with a blank line between those that have any."""
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks if block)


def _written(text: str, path: Target | None) -> str:
    if path is not None:
        with replacing(path) as file:
            file.write(text.encode())
    return text

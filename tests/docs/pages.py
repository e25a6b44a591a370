"""The manual's pages, as GitHub reads them."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


class Block(NamedTuple):
    language: str
    text: str
    line: int


class Page:
    def __init__(self, path):
        self.path = path
        self._tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
        self._inline = [child for token in self._tokens for child in token.children or ()]

    @property
    def blocks(self):
        """An indented block is text. A fence without a language has none."""
        return [
            Block(token.info if token.type == "fence" else "text", token.content, token.map[0] + 1)
            for token in self._tokens
            if token.type in ("fence", "code_block")
        ]

    @property
    def spans(self):
        """The code within sentences and tables."""
        return [token.content for token in self._inline if token.type == "code_inline"]

    @property
    def links(self):
        targets = (token.attrGet("href") or token.attrGet("src") for token in self._inline)
        return [target for target in targets if target]

    @property
    def anchors(self):
        headings = Counter(
            re.sub(r"[^\w\- ]", "", "".join(part.content for part in words.children).lower())
            for opening, words in zip(self._tokens, self._tokens[1:], strict=False)
            if opening.type == "heading_open"
        )
        return {
            heading.replace(" ", "-") + (f"-{repeat}" if repeat else "")
            for heading, count in headings.items()
            for repeat in range(count)
        }

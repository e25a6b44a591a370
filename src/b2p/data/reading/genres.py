"""Genres and tags, from the ways that a list is written into one cell."""

import polars as pl

from b2p.data.reading.cells import as_text

_NO_GENRE = ["", "(no genres listed)", "\\N"]


def split_genres(cells: pl.Series, *, listed: bool) -> pl.Series:
    """Each item's distinct genres from its cells, which are `listed` if they began as lists."""
    text = cells.list.eval(_printed_list_as_bars(pl.element())).list.join("|")
    if not listed and _commas_separate(cells.list.explode().drop_nulls().unique()):
        text = text.str.replace_all("[,;]", "|")
    genre = pl.element().str.strip_chars().str.normalize("NFC")
    genres = text.str.split("|").list.eval(genre.filter(~genre.is_in(_NO_GENRE)))
    return genres.list.unique(maintain_order=True)


def split_tags(cells: pl.Series) -> pl.Series:
    """Each item's tags from its cells, as often as they were given; null if it has none."""
    text = cells.list.eval(_printed_list_as_bars(pl.element())).list.join("|")
    tag = pl.element().str.strip_chars().str.normalize("NFC")
    tags = text.str.extract_all("[^|,;]+").list.eval(tag.filter(~tag.is_in(_NO_GENRE)))
    return pl.select(pl.when(tags.list.len() > 0).then(tags)).to_series()


def split_tokens(cells: pl.Series) -> pl.Series:
    """`a|b` for RecBole's `a b`, or for the `'a b', 'c'` of its Amazon and Yelp sets."""
    text = as_text(cells)
    if text.str.contains(r", |\|").any():
        return text.str.replace_all(r"""^['"]|['"]$""", "").str.replace_all(
            r"""['"]?, ['"]?""", "|"
        )
    return text.str.replace_all(" ", "|")


def _printed_list_as_bars(cell: pl.Expr) -> pl.Expr:
    """`a|b` for ['a', 'b'], which is how pandas saves a list."""
    bars = cell.str.replace_all(r"""^\[['"]?|['"]?\]$""", "")
    bars = bars.str.replace_all(r"""['"],?\s*['"]""", "|")
    return pl.when(cell.str.contains(r"""^\[(['"].*['"])?\]$""")).then(bars).otherwise(cell)


def _commas_separate(distinct: pl.Series) -> bool:
    """Whether "Comedy, Drama" is two genres, unlike "Home, Garden": its parts recur elsewhere."""
    if distinct.str.contains(r"\||^\[").any():
        return False
    distinct = distinct.str.normalize("NFC").unique()
    parts = distinct.str.extract_all(r"[^,;]+").list.explode().drop_nulls().str.strip_chars()
    return parts.n_unique() < len(parts)

"""From an item's text to counts of terms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from b2p.data.ids import Ids
from b2p.data.stored import stored
from b2p.data.words import words_of
from b2p.errors import InputError
from b2p.kernels.arrays import Longs, Sparse, offsets_of

FIELDS = ("title", "description", "tags", "genres")


@stored("analyser")
class Analyser(NamedTuple):
    """It keeps its stop words, so that a saved model does not change with a library's list."""

    fields: tuple[str, ...]
    fold_case: bool
    stop_words: tuple[str, ...]
    stemmer: str | None

    def terms(self, items: pl.DataFrame) -> pl.DataFrame:
        """`row` and `term`, for each time that a term occurs.

        A tag or a genre is one term, since science fiction is about neither of its words.
        """
        items, term = items.with_row_index("row"), pl.col("term")
        found = pl.concat(
            [items.select("row", term=self._words(field)).explode("term") for field in self.fields]
        ).filter(term != "")
        stop_words = pl.Series(self.stop_words, dtype=pl.String).implode()
        found = found.filter(~term.str.to_lowercase().is_in(stop_words))
        if self.stemmer and found.height:
            from Stemmer import Stemmer  # type: ignore[import-not-found]

            words = found["term"].unique()
            stems = Stemmer(self.stemmer, 0).stemWords(words.to_list())
            found = found.with_columns(term.replace_strict(words, stems))
        return found

    def _words(self, field: str) -> pl.Expr:
        column = pl.col(field)
        if field == "genres":  # Between bars, it is no word to drop, stem or match.
            return column.list.eval("|" + pl.element() + "|")
        if field == "tags":
            return column.list.eval(words_of(pl.element(), self.fold_case).list.join(" "))
        if field == "description" and "title" in self.fields:  # It may be the title too.
            column = pl.when(column.ne_missing(pl.col("title"))).then(column)
        return words_of(column, self.fold_case)

    def fingerprints(self, items: pl.DataFrame) -> Longs:
        """They change with an item's text, and perhaps with Polars, which costs only time."""
        return items.select(FIELDS).hash_rows().to_numpy().astype(np.int64)


def language_parts(language: str) -> tuple[tuple[str, ...], str | None]:
    """A language's stop words and the name of its Snowball stemmer, as far as it has them."""
    import Stemmer
    import stop_words  # type: ignore[import-untyped]

    language = stop_words.LANGUAGE_MAPPING.get(language.lower(), language.lower())
    stemmers, lists = Stemmer.algorithms(), stop_words.AVAILABLE_LANGUAGES
    if language not in (known := sorted({*stemmers, *lists})):
        raise InputError(f"there is no language {language!r}. There are: {', '.join(known)}")
    if language == "english":  # The other list takes words like home, world and computer too.
        from sklearn.feature_extraction import text  # type: ignore[import-untyped]

        words = list(text.ENGLISH_STOP_WORDS)
    else:
        words = stop_words.get_stop_words(language) if language in lists else []
    return tuple(sorted(words)), language if language in stemmers else None


@stored("term counts")
@dataclass(frozen=True, eq=False)
class TermCounts:
    """tf, kept so that only new and changed items are analysed again."""

    analyser: Analyser
    vocabulary: pl.DataFrame  # `term`, in the order of the columns
    counts: Sparse
    fingerprints: Longs

    def __post_init__(self) -> None:
        self.counts.check()
        rows, width = len(self.counts.lengths), self.counts.columns.max(initial=-1) + 1
        if rows != len(self.fingerprints) or width > self.vocabulary.height:
            raise ValueError("the counts of terms do not match their items and terms")

    @classmethod
    def of(cls, analyser: Analyser, items: pl.DataFrame) -> "TermCounts":
        nothing = Sparse.ones(np.zeros(1, np.int64), np.zeros(0, np.int32))
        vocabulary = pl.DataFrame(schema={"term": pl.String})
        return cls(analyser, vocabulary, nothing, np.zeros(0, np.int64)).brought_up_to(items)

    def brought_up_to(self, items: pl.DataFrame) -> "TermCounts":
        """For a catalogue in which items may have been added or changed."""
        fingerprints, size = self.analyser.fingerprints(items), len(self.fingerprints)
        stale = np.ones(items.height, np.bool_)
        stale[:size] = fingerprints[:size] != self.fingerprints
        if not stale.any():
            return self
        found = self.analyser.terms(items.filter(stale)).group_by("row", "term").len()
        new = found.select("term").unique().join(self.vocabulary, on="term", how="anti")
        vocabulary = pl.concat([self.vocabulary, new.sort("term")])
        found = found.with_columns(term=Ids(vocabulary["term"]).find(found["term"]))
        rows, columns, counts = (column.to_numpy() for column in found.sort("row", "term"))
        offsets = offsets_of(np.bincount(rows, minlength=np.count_nonzero(stale)))
        both = Sparse.stack([self.counts, Sparse(offsets, columns, counts.astype(np.float32))])
        latest = np.where(stale, size + stale.cumsum() - 1, np.arange(items.height))
        matrix = Sparse.of(both.scipy(vocabulary.height)[latest])
        return TermCounts(self.analyser, vocabulary, matrix, fingerprints)

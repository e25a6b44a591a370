"""Content-based filtering, on the catalogue's text or on vectors that come with it."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from b2p.data.catalogue import Catalogue
from b2p.data.dataset import Dataset
from b2p.data.histories import Histories
from b2p.data.stored import stored
from b2p.errors import InputError
from b2p.kernels.arrays import Floats, Sparse
from b2p.models.model import Model
from b2p.models.settings import setting
from b2p.models.text_terms import FIELDS, Analyser, TermCounts, language_parts
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import DenseTable, Table, table_of


@dataclass(frozen=True, kw_only=True)
class Content(Model):
    """score(u, i) = cos(Σ_{j ∈ I_u} v_j / ‖v_j‖, v_i),  v_it = tf(i, t) · log(items / df(t))

    The terms t are the words of an item's title and description, and its tags and genres. If the
    catalogue has a vector for each item, those are v instead. An item needs no events, and one
    that is added or changed counts at once.
    """

    name = "content"

    use: Literal["auto", "text", "vectors"] = setting(
        "auto", "What describes an item. auto: vectors if the catalogue has any, else text."
    )
    fields: str = setting(",".join(FIELDS), "The text that is read, between commas.")
    language: str = setting(
        "english", "Of the stop words and the stemmer: a name or a code, like de."
    )
    fold_case: bool = setting(True, "Take Apple and apple as one word.")
    stop_words: bool = setting(True, "Drop the language's commonest words.", tune=(True, False))
    stem: bool = setting(True, "Take bake, bakes and baking as one word.", tune=(True, False))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self._fields or not set(self._fields) <= set(FIELDS):
            raise InputError(f"fields takes any of {', '.join(FIELDS)}, not {self.fields!r}")

    def fit(self, data: Dataset) -> Scorer:
        items = data.catalogue.frame
        given = items["vector"].count()
        if self.use == "text" or (self.use == "auto" and not given):
            return self._of_text(data.catalogue)
        if not given:
            raise InputError(
                "content with use=vectors needs a column named vector or embedding in the items "
                "file, or numbered columns such as dim_0, dim_1 (see --items)"
            )
        width = data.catalogue.vector_size
        note = f"Items are compared by their vectors of {width} numbers; use=text reads their text."
        return GivenVectors((note, *_gaps(items.height - given, items.height, "vector")))

    def _of_text(self, catalogue: Catalogue) -> Scorer:
        items, fields = catalogue.frame, self._fields
        if not any(items[field].explode().count() for field in fields):
            raise InputError(
                f"content needs text or vectors, and no item has any {' or '.join(fields)} "
                "(see --items)"
            )
        stop_words, stemmer = language_parts(self.language)
        parts = {
            "stop words": self.stop_words and not stop_words,
            "stemmer": self.stem and not stemmer,
        }
        notes = [
            f"b2p has no {part} for {self.language}." for part, lacks in parts.items() if lacks
        ]
        stop_words, stemmer = stop_words if self.stop_words else (), stemmer if self.stem else None
        counts = TermCounts.of(Analyser(fields, self.fold_case, stop_words, stemmer), items)
        if not counts.vocabulary.height:
            raise InputError(
                "the items' text leaves no terms: it has only stop words, single letters and "
                "punctuation (see the settings language and stop_words)"
            )
        described = int(np.count_nonzero(Weights.of(catalogue, counts).by_item.lengths))
        if not described:
            raise InputError("the items' text leaves no terms: every item has the same words")
        return TfIdf(counts, (*notes, *_gaps(items.height - described, items.height, "terms")))

    @property
    def _fields(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.fields.replace(",", " ").split()))


def _gaps(lacking: int, items: int, what: str) -> tuple[str, ...]:
    note = f"{lacking:,} of {items:,} items have no {what}, and are listed only by popularity."
    return (note,) if lacking else ()


class Cosines(Scorer):
    remarks: tuple[str, ...]

    @abstractmethod
    def profiles(self, catalogue: Catalogue, x: Histories) -> tuple[Sparse, Table]:
        """The sum of each row's unit vectors; and those vectors as columns."""

    def terms(self, queries: Queries) -> list[Term]:
        profiles, table = self.profiles(queries.state.catalogue, queries.interest)
        return [Term("content", table, profiles, _inverse_norms(profiles))]

    def likeness(self, queries: Queries) -> list[Term]:
        return self.terms(queries)

    def batch_size(self, items: int) -> int:
        return 1024  # A profile may have thousands of terms.

    @property
    def notes(self) -> tuple[str, ...]:
        return self.remarks


class Weights(NamedTuple):
    """Each item's unit vector of tf-idf. Items that came later, with no text, have no row."""

    by_item: Sparse
    by_term: Table
    terms: int

    @classmethod
    def of(cls, catalogue: Catalogue, fitted: TermCounts) -> "Weights":
        def weigh() -> Weights:
            current = fitted.brought_up_to(catalogue.frame)
            tf, terms = current.counts, current.vocabulary.height
            df = np.bincount(tf.columns)[tf.columns]
            v = tf._replace(values=tf.values * np.log(np.count_nonzero(tf.lengths) / df))
            v = v._replace(values=v.values * _inverse_norms(v).repeat(v.lengths))
            matrix = v.scipy(terms).copy()
            matrix.eliminate_zeros()
            return cls(Sparse.of(matrix), table_of(Sparse.of(matrix.T)), terms)

        return catalogue.of_content(fitted.analyser, weigh)


@stored("tf-idf")
@dataclass(frozen=True, eq=False)
class TfIdf(Cosines):
    counts: TermCounts
    remarks: tuple[str, ...]

    def profiles(self, catalogue: Catalogue, x: Histories) -> tuple[Sparse, Table]:
        by_item, by_term, terms = Weights.of(catalogue, self.counts)
        items = len(by_item.offsets) - 1
        sums = x.where(x.items < items).binary.scipy(items) @ by_item.scipy(terms)
        sums.sort_indices()
        return Sparse.of(sums), by_term


@stored("given vectors")
@dataclass(frozen=True, eq=False)
class GivenVectors(Cosines):
    remarks: tuple[str, ...]

    def profiles(self, catalogue: Catalogue, x: Histories) -> tuple[Sparse, Table]:
        v, table = catalogue.of_content("vectors", lambda: _unit_vectors(catalogue))
        sums = x.where(x.items < len(v)).binary.scipy(len(v)) @ v
        columns = np.tile(np.arange(v.shape[1], dtype=np.int32), x.rows)
        return Sparse(np.arange(x.rows + 1) * v.shape[1], columns, sums.ravel()), table


def _unit_vectors(catalogue: Catalogue) -> tuple[Floats, Table]:
    column, width = catalogue.frame["vector"], catalogue.vector_size
    given = column.drop_nulls().explode().to_numpy().reshape(-1, width)
    norms = np.sqrt(np.einsum("ij,ij->i", given, given, dtype=np.float64))[:, None]
    v = np.zeros((len(column), width), np.float32)
    v[column.is_not_null().to_numpy()] = given / np.where(norms > 0, norms, 1)
    return v, DenseTable.of(v.T)


def _inverse_norms(rows: Sparse) -> Floats:
    """Zero for a row of zeros."""
    size = len(rows.lengths)
    squares = np.bincount(np.arange(size).repeat(rows.lengths), np.square(rows.values), size)
    return np.power(squares, -0.5, out=np.zeros(size), where=squares > 1e-30).astype(np.float32)

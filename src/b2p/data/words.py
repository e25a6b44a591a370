"""Text as words, and the classes that a catalogue with no genres gets from them."""

import polars as pl

# Chinese and Japanese have no spaces, so a Han character or a run of one kana script is a word.
_KANA = r"\p{Hiragana}+|[\p{Katakana}ー]+"
_WORD = rf"\p{{Han}}|{_KANA}|[\w--\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]{{2,}}"
_MARKUP = r"</?[a-zA-Z][^<>]*>|&#?\w{2,8};"

TOPICS = 256
_FEWEST_ITEMS, _LARGEST_SHARE = 3, 0.1  # A commoner word says too little of an item.


def words_of(text: pl.Expr, fold_case: bool = True) -> pl.Expr:
    """A list for each text: its words of two characters or more, without any HTML."""
    text = text.str.normalize("NFKC").str.replace_all(_MARKUP, " ")
    return (text.str.to_lowercase() if fold_case else text).str.extract_all(_WORD)


def choose_topics(items: pl.DataFrame) -> pl.Series:
    """Each item's topics: its tags and words, of the commonest that still tell items apart."""
    if not any(items[field].count() for field in ("title", "description", "tags")):
        return pl.Series("topics", [], pl.List(pl.String)).extend_constant(None, items.height)
    from stop_words import get_stop_words  # type: ignore[import-untyped]

    candidates = _candidates(items)
    described = int((candidates.list.len() > 0).sum())
    tags = items["tags"].explode().drop_nulls().str.to_lowercase().unique()
    word, count = pl.col("topics"), pl.col("count")
    telling = (
        word.str.contains(r"^(\p{L}[\p{L}\p{M}]{2,}|\p{Han})$")
        & ~word.is_in(get_stop_words("english"))
        & (count <= max(_LARGEST_SHARE * described, _FEWEST_ITEMS))
    )
    chosen = (
        candidates.explode()
        .drop_nulls()
        .value_counts()
        .filter((count >= _FEWEST_ITEMS) & (telling | word.is_in(tags.implode())))
        .sort(count, word, descending=[True, False])
    )
    return _among(candidates, chosen["topics"].head(TOPICS))


def topics_among(items: pl.DataFrame, known: pl.Series) -> pl.Series:
    """Each item's topics, of those that are known."""
    return _among(_candidates(items), known)


def _candidates(items: pl.DataFrame) -> pl.Series:
    text = pl.concat_str("title", "description", separator=" ", ignore_nulls=True)
    tags = pl.col("tags").fill_null([]).list.eval(pl.element().str.to_lowercase())
    return items.select(topics=pl.concat_list(words_of(text), tags).list.unique()).to_series()


def _among(candidates: pl.Series, known: pl.Series) -> pl.Series:
    word = pl.element()
    return candidates.list.eval(word.filter(word.is_in(known.implode()))).list.sort()

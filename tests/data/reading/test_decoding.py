import pytest

from b2p.data.reading import read_items
from b2p.errors import InputError

WESTERN = ["Amélie à Paris", "El Niño y la señora", "Über den Fluß", "It’s a crème brûlée"]


def catalogue(titles):
    return "item_id,title\n" + "".join(f"{n},{title}\n" for n, title in enumerate(titles))


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [
        *[(name, WESTERN) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")],
        ("utf-16-le", ["Heat"]),
        ("cp1252", ["Amélie"]),
        ("cp1252", ["El Niño"]),
        ("cp1252", ["Crème"]),
        ("cp1252", ["Mug £5"]),
        ("cp1251", ["Война и мир", "Москва слезам не верит"]),
        ("cp932", ["千と千尋の神隠し", "となりのトトロ"]),
        ("gb18030", ["我们的生活充满阳光", "一个都不能少"]),
    ],
)
def test_encodings_are_detected(write, encoding, titles):
    assert read_items(write(catalogue(titles).encode(encoding)))["title"].to_list() == titles


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_that_first_appear_far_down(write, encoding):
    titles = ["A plain title"] * 30_000 + WESTERN
    assert read_items(write(catalogue(titles).encode(encoding)))["title"].to_list() == titles


def test_a_given_encoding(write):
    path = write(catalogue(["Heat", "Ψυχώ"]).encode("cp1253"))
    assert read_items(path, encoding="cp1253")["title"][1] == "Ψυχώ"
    with pytest.raises(InputError, match="line 3: the text is not utf-8"):
        read_items(path, encoding="utf-8")
    with pytest.raises(InputError, match="--encoding 'greekish' is unknown"):
        read_items(path, encoding="greekish")


@pytest.mark.parametrize("title", ["naïve", "Þór", "It’s", "Ça va"])
def test_one_title_among_pages_of_english(write, caplog, title):
    caplog.set_level("INFO", "b2p")
    titles = ["The long road to the sea"] * 3000 + [title]
    assert read_items(write(catalogue(titles).encode("cp1252")))["title"][-1] == title
    assert "give --encoding" in caplog.text

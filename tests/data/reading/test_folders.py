"""Made-up rows in the layouts that MovieLens' READMEs and RecBole's example give."""

import shutil

import pytest

from b2p.data.reading import parse_instant, read_events, read_items
from b2p.errors import InputError

EVENTS = [("1", "10", 881_250_949_000_000, 3), ("2", "11", 891_717_742_000_000, 5)]
ITEMS = [("10", "Café, Le (1995)", ["Children's", "Sci-Fi"]), ("11", "Salt (1971)", ["Western"])]

DATA = "1\t10\t3\t881250949\n2\t11\t5\t891717742\n"
MOVIES = "10::Café, Le (1995)::Children's|Sci-Fi\n11::Salt (1971)::Western\n"
TAGS = "1::10::so good!::1215184630\n2::10::1984::1188263867\n"
U_ITEM = (
    "10|Café, Le (1995)|01-Jan-1995||http://a.example/?b,c|0|0|0|0|1|0|0|0|0|0|0|0|0|0|0|1|0|0|0\n"
    "11|Salt (1971)|4-Feb-1971|||1|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|1\n"
)
SETS = {
    "100k": {
        **{"u.data": DATA, "u1.base": DATA, "ua.test": DATA, "u.item": U_ITEM.encode("latin-1")},
        **{"u.user": "1|24|M|writer|85711\n", "u.genre": "Action|1\n", "mku.sh": "#!/bin/sh"},
    },
    "1m": {
        **{"ratings.dat": DATA.replace("\t", "::"), "movies.dat": MOVIES.encode("latin-1")},
        **{"users.dat": "1::F::1::10::48067\n", "README": "Hello"},
    },
    "10m": {"ratings.dat": DATA.replace("\t", "::"), "movies.dat": MOVIES, "tags.dat": TAGS},
    "latest": {
        "ratings.csv": "userId,movieId,rating,timestamp\n" + DATA.replace("\t", ","),
        "movies.csv": "movieId,title,genres\n"
        '10,"Café, Le (1995)",Children\'s|Sci-Fi\n11,Salt (1971),Western\n',
        "tags.csv": "userId,movieId,tag,timestamp\n1,10,good,1215184630\n",
        "links.csv": "movieId,imdbId,tmdbId\n10,0114709,862\n",
    },
    "recbole": {
        "x.inter": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n" + DATA,
        "x.item": "item_id:token\tmovie_title:token_seq\tclass:token_seq\n"
        "10\tCafé, Le (1995)\tChildren's Sci-Fi\n11\tSalt (1971)\tWestern\n",
        "x.user": "user_id:token\tage:token\n1\t24\n",
        "x.link": "item_id:token\tentity_id:token\n12\tm.08\n",
    },
}


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
@pytest.mark.parametrize("name", SETS)
def test_a_data_set_as_it_ships(write, name, packing):
    for file, content in SETS[name].items():
        write(content, f"set/{file}")
    source = shutil.make_archive("packed", packing, ".", "set") if packing else "set"
    assert read_events(source).frame.rows() == EVENTS
    assert read_items(source).select("item_id", "title", "genres").rows() == ITEMS


def test_release_dates_of_u_item(write):
    published = read_items(write(U_ITEM))["published"].to_list()
    assert published == [parse_instant("1995-01-01"), parse_instant("1971-02-04")]


def test_tags_dat_describes_its_second_column(write):
    items = read_items([write(MOVIES, "movies.dat"), write(TAGS, "tags.dat")])
    assert items.select("item_id", "tags").rows() == [("10", ["so good!", "1984"]), ("11", None)]


def test_items_that_only_resemble_tags(write):
    assert read_items(write(TAGS, "films.dat"))["item_id"].to_list() == ["1", "2"]


def test_ratings_are_not_items(write):
    with pytest.raises(InputError, match="holds ratings, not items"):
        read_items(write(DATA))


def test_recbole_lists_with_commas(write):
    text = "item_id:token\tcategories:token_seq\n1\t'Skin Care', 'Face'\n2\t'Hair Care'\n"
    assert read_items(write(text))["genres"].to_list() == [["Skin Care", "Face"], ["Hair Care"]]


def test_further_events_beside_a_catalogue_are_not_lost(write):
    for name in ("events.csv", "april.csv"):
        write("user,item\n1,2\n", f"set/{name}")
    write("item,title\n2,Up\n", "set/items.csv")
    assert read_events("set").frame.height == 2


@pytest.mark.parametrize("files", [(DATA, MOVIES), ("user,item\n1,2\n", "item,title\n2,Up\n")])
def test_a_folder_of_unlike_files_is_refused(write, files):
    for at, content in enumerate(files):
        write(content, f"set/{at}.txt")
    with pytest.raises(InputError, match="name the files to read in place of their folder"):
        read_events("set")


@pytest.mark.parametrize(
    ("data", "others"),
    [
        (["site=a.pl/0.csv", "site=b.md/0.csv", "license=free/0.csv"], ["LICENSES/MIT.txt"]),
        (["events.log", "events.log.1"], ["README.md"]),
        (["monday.log", "tuesday.log"], ["_SUCCESS", ".git/config"]),
        (["events.csv"], ["export.log"]),
    ],
)
def test_no_events_are_lost_for_their_names(write, data, others):
    for name in data:
        write("user,item\n1,2\n", f"set/{name}")
    for name in others:
        write("Hello", f"set/{name}")
    assert read_events("set").frame.height == len(data)

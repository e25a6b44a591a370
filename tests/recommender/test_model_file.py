import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import b2p
from b2p.recommender.container import read_container, write_container
from tests.logs import random_data


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.b2p"
    b2p.fit(random_data(0), "b2p").save(path)
    return path


def loading(saved, content):
    (path := saved.with_name("changed.b2p")).unlink(missing_ok=True)
    path.write_bytes(content)
    return b2p.load(path)


@pytest.mark.parametrize("rating", [3.4e38, -3.4e38])
def test_any_rating_that_an_update_takes_can_be_loaded(saved, tmp_path, rating):
    fitted = b2p.load(saved)
    fitted.update({"user_id": "new", "item_id": "i1", "rating": rating})
    fitted.save(tmp_path / "model.b2p")
    assert b2p.load(tmp_path / "model.b2p").history("new")["rating"][0] == np.float32(rating)


def test_copying_over_the_file_does_not_reach_a_loaded_model(saved):
    loaded = loading(saved, saved.read_bytes())
    before = loaded.recommend()
    saved.with_name("changed.b2p").write_bytes(b"")
    assert_frame_equal(loaded.recommend(), before)


@pytest.mark.parametrize("mapped", [False, True])
def test_arrays_are_aligned_views_of_the_file(saved, mapped):
    for array in read_container(saved, mapped)[1]:
        assert not array.flags.owndata
        assert array.ctypes.data % 64 == 0 or not array.size


def test_a_loaded_model_can_be_saved_over_its_own_file(saved):
    loaded = b2p.load(saved)
    before = loaded.recommend(titles=True)
    loaded.save(saved)
    assert_frame_equal(loaded.recommend(titles=True), before)
    assert_frame_equal(b2p.load(saved).recommend(titles=True), before)
    assert before["title"].to_list() == ("Title " + before["item_id"]).to_list()


@given(share=st.floats(0, 0.999))
def test_a_truncated_file_is_refused(saved, share):
    content = saved.read_bytes()
    with pytest.raises(b2p.InputError, match=r"damaged model file|not a b2p model"):
        loading(saved, content[: int(share * len(content))])


@given(share=st.floats(0, 0.9999), bit=st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_was_padding(saved, share, bit):
    content = bytearray(saved.read_bytes())
    content[int(share * len(content))] ^= 1 << bit
    try:
        loaded = loading(saved, content)
    except b2p.InputError:
        return
    assert_frame_equal(loaded.recommend(), b2p.load(saved).recommend(), check_exact=True)


def test_foreign_and_newer_files_are_refused(saved):
    with pytest.raises(b2p.InputError, match="not a b2p model file"):
        loading(saved, pickle.dumps(print))
    content = saved.read_bytes()
    with pytest.raises(b2p.InputError, match=r"model format 99.*upgrade b2p"):
        loading(saved, content[:8] + b"\x63" + content[9:])
    with pytest.raises(b2p.InputError, match="No such file"):
        b2p.load(saved.with_name("absent.b2p"))


def test_only_known_types_are_built(saved, tmp_path):
    content, arrays = read_container(saved)
    content["scorer"] = {"type": "os.system", "fields": {"command": "true"}}
    write_container(tmp_path / "m.b2p", content, arrays)
    with pytest.raises(b2p.InputError, match="damaged"):
        b2p.load(tmp_path / "m.b2p")


def test_positions_outside_the_catalogue_are_refused(saved, tmp_path):
    content, arrays = read_container(saved)
    at = content["histories"]["fields"]["items"]["array"]
    arrays[at] = np.full_like(arrays[at], 10**6)
    write_container(tmp_path / "m.b2p", content, arrays)
    with pytest.raises(b2p.InputError, match="histories do not match"):
        b2p.load(tmp_path / "m.b2p")

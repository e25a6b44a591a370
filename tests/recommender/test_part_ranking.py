import pytest

import b2p
from b2p.models import MODELS, create
from b2p.recommender.in_parts import fit_in_parts
from tests.parted import assert_same_lists, awkward_files, lists_by_part, scattered

LOOKING_UP = [
    ("user-knn", {}),
    ("user-knn", {"rank_by": "rating"}),
    ("item-knn", {"rank_by": "rating"}),
    ("association", {"context": "all"}),
]
QUICK = {"mult-vae": {"epochs": 2}}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return awkward_files(tmp_path_factory.mktemp("log"))


@pytest.fixture(scope="module")
def whole(files):
    return b2p.Dataset.read(*files, horizon="2d")


@pytest.fixture
def data(files, tmp_path):
    return scattered(files[0], tmp_path, 3, files[1], horizon="2d")


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"user-knn"}))
def test_a_model_that_scores_from_a_history_lists_with_no_other_parts_users(
    data, whole, monkeypatch, name
):
    if name == "mult-vae":
        pytest.importorskip("torch", reason="mult-vae is trained with PyTorch")
    model = create(name, QUICK.get(name))
    monkeypatch.setattr("b2p.recommender.part_ranking._gathered", None)
    assert_same_lists(lists_by_part(fit_in_parts(data, model)), b2p.fit(whole, model).recommend())


@pytest.mark.parametrize(("name", "settings"), LOOKING_UP)
def test_a_model_that_looks_up_users_finds_those_of_every_part(
    data, whole, monkeypatch, name, settings
):
    fitted = fit_in_parts(data, create(name, settings))
    with monkeypatch.context() as patched:
        patched.setattr("b2p.data.room.memory_limit", lambda: 10_000)
        with pytest.raises(b2p.InputError, match=r"looks up other users.* needs about"):
            lists_by_part(fitted)
    assert_same_lists(lists_by_part(fitted), b2p.fit(whole, fitted.model).recommend())

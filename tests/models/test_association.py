"""Association rules against counts on dense arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import b2p
from b2p.models import B2P, Association
from tests.logs import all_scores, events_of, matrices, random_data


def rules(x, basket, model):
    holders = x[x[:, basket].all(axis=1)]
    counts = holders.sum(axis=0)
    p = counts / len(holders) * (counts >= model.min_support)
    return p / np.maximum(x.mean(axis=0), 1e-9) if model.measure == "lift" else p


@given(
    seed=st.integers(0, 10**6),
    measure=st.sampled_from(["probability", "lift"]),
    context=st.sampled_from(["each", "latest", "all"]),
    support=st.sampled_from([1, 3]),
)
def test_equals_the_formula(seed, measure, context, support):
    data = random_data(seed, users=50, items=10, events=160)
    model = Association(measure=measure, context=context, min_support=support)
    x, found = matrices(data)[0], all_scores(model.fit(data), data)
    for user, row in enumerate(x):
        own = data.interest.between(user, user + 1)
        baskets = {
            "each": [[item] for item in own.items],
            "latest": [[own.items[own.last.argmax()]]],
            "all": [own.items],
        }[context]
        expected = np.mean([rules(x, basket, model) for basket in baskets], axis=0)
        np.testing.assert_allclose(found[user, row == 0], expected[row == 0], rtol=1e-5)


@pytest.fixture(scope="module")
def shop():
    baskets = ["bread milk", "bread jam", "bread jam tea", "bread milk tea", "milk", "milk"]
    rows = [(user, item, user) for user, basket in enumerate(baskets) for item in basket.split()]
    return b2p.Dataset.from_frame(events_of(*rows))


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (Association(), {"bread": 1, "tea": 1 / 2}),
        (Association(min_support=2), {"bread": 1}),
        (Association(neighbours=1), {"bread": 1}),
        (Association(measure="lift", min_support=1), {"bread": 6 / 4, "tea": 6 / 4}),
        (Association(measure="lift"), {}),
    ],
    ids=repr,
)
def test_people_who_bought_jam(shop, model, expected):
    like = b2p.fit(shop, model).similar("jam").filter(source="association")
    assert dict(like.select("item_id", "score").rows()) == pytest.approx(expected)


def test_a_basket_that_comes_with_the_request(shop):
    lists = b2p.fit(shop, Association(context="all")).recommend(history=["bread", "jam"])
    assert lists.select("item_id", "score", "source").rows() == [
        ("tea", 0.5, "association"),
        ("milk", 0, "fill"),
    ]


def test_as_backbone():
    lists = b2p.fit(random_data(0), B2P(backbone=Association(), kappa=1e-6)).recommend("u1")
    assert lists.row(0)[-2:] == (pytest.approx(1, abs=1e-4), "association")

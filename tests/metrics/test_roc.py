import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from b2p.metrics.estimates import Mean
from b2p.metrics.roc import FALSE_RATES, Scores, Standings


def scores_of(rows):
    return Scores(np.array([len(row) for row in rows]), np.concatenate(rows).astype(np.float32))


def standings_of(users):
    relevant, others = (scores_of(rows) for rows in zip(*users, strict=True))
    relevant = relevant.descending()
    order = np.argsort(-relevant.values, kind="stable")
    everyones = relevant.pooled().descending().among(others.pooled())[:, np.argsort(order)]
    return Standings(relevant, others.lengths, relevant.among(others), everyones)


def labelled(relevant, others):
    return [1] * len(relevant) + [0] * len(others), [*relevant, *others]


@pytest.fixture(params=range(3))
def users(request):
    """Few distinct scores, so that many tie."""
    rng = np.random.default_rng(request.param)
    sizes = zip(rng.integers(1, 5, 12), rng.choice([7, 11, 13], 12), strict=True)
    return [(rng.integers(2, 8, hits), rng.integers(0, 6, misses)) for hits, misses in sizes]


def curve(labels, scores):
    false, true, _ = roc_curve(labels, scores)
    return np.interp(FALSE_RATES, false, true)


def test_per_user(users):
    standings = standings_of(users)
    assert standings.auc().x == pytest.approx([roc_auc_score(*labelled(*u)) for u in users])
    expected = np.mean([curve(*labelled(*user)) for user in users], axis=0)
    assert standings.curve() == pytest.approx(expected)


def test_pooled(users):
    standings = standings_of(users)
    everyone = labelled(*map(np.concatenate, zip(*users, strict=True)))
    assert Mean.of(standings.auc("pooled"), None).value == pytest.approx(roc_auc_score(*everyone))
    assert standings.curve("pooled") == pytest.approx(curve(*everyone))


def test_by_list_length(users):
    rates = []
    for relevant, others in users:
        labels, scores = map(np.array, labelled(relevant, others))
        # Each of some tied places holds their share of a hit.
        hits = np.array([labels[scores == score].mean() for score in -np.sort(-scores)])
        steps = np.array([(1 - hits) / len(others), hits / len(relevant)])
        rates.append(np.pad(steps, ((0, 0), (1, 20 - len(hits)))).cumsum(axis=1))
    false, true = np.mean(rates, axis=0)
    standings = standings_of(users)
    assert standings.auc("length").x.mean() == pytest.approx(np.trapezoid(true, false))
    assert standings.curve("length") == pytest.approx(np.interp(FALSE_RATES, false, true))


@pytest.mark.parametrize("averaging", ["user", "length"])
def test_a_user_with_one_kind_of_item_is_left_out(averaging):
    standings = standings_of([([2.0], []), ([], [1.0]), ([1.0], [1.0, -np.inf])])
    assert standings.auc(averaging).x == pytest.approx([np.nan, np.nan, 0.75], nan_ok=True)
    assert standings.curve(averaging)[-1] == pytest.approx(1)

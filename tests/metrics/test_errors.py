import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from b2p.metrics.errors import mae, rmse
from b2p.metrics.estimates import Mean
from tests.judging import truth_of

TRUTH = truth_of([{0: 5, 1: 3, 2: 1, 3: np.nan}, {0: 2}])
PREDICTED = np.array([4, 3, 3, 9, 5], np.float32)


@pytest.mark.parametrize(
    ("error", "reference"), [(rmse, root_mean_squared_error), (mae, mean_absolute_error)]
)
def test_errors_equal_scikit_learns(error, reference):
    each = [reference([5, 3, 1], [4, 3, 3]), reference([2], [5])]
    pooled, per_user = error(PREDICTED, TRUTH), error(PREDICTED, TRUTH, per_user=True)
    assert Mean.of(pooled, None).value == pytest.approx(reference([5, 3, 1, 2], [4, 3, 3, 5]))
    assert Mean.of(per_user, None).value == pytest.approx(np.mean(each))
    assert pooled.per_user == pytest.approx(each)


def test_a_user_with_no_rating_has_no_error():
    assert np.isnan(rmse(np.ones(1, np.float32), truth_of([[0]])).x).all()

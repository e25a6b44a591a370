import numpy as np
import pytest

from b2p.kernels.arrays import Sparse, offsets_of
from b2p.kernels.ridge import solve_rows

LENGTHS = np.array([3, 0, 1, 2, 4, 5, 7, 33, 150, 1])
RIDGE = 0.5, 0.1


def problem(width, implicit):
    """Rows, a table, and each row's equations."""
    rng = np.random.default_rng(width)
    table = rng.normal(0, 0.1, (200, width)).astype("f4")
    columns = np.concatenate([rng.choice(200, n, replace=False) for n in LENGTHS]).astype("i4")
    rows = Sparse(offsets_of(LENGTHS), columns, rng.uniform(0.1, 9, len(columns)).astype("f4"))
    equations = []
    for start, n in zip(rows.offsets, LENGTHS, strict=False):
        z, values = table[columns[start : start + n]].astype(float), rows.values[start : start + n]
        w, t = (values, 1 + values) if implicit else (1, values)
        equations.append(((RIDGE[0] + n * RIDGE[1]) * np.eye(width) + (z.T * w) @ z, z.T @ t))
    return rows, table, equations


@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize("width", [32, 96])
def test_equals_a_direct_solve(width, implicit):
    rows, table, equations = problem(width, implicit)
    out = np.ones((len(LENGTHS), width), "f4")
    solve_rows(rows, table, implicit, RIDGE, 200, 0, len(out), out)
    np.testing.assert_allclose(out, [np.linalg.solve(a, b) for a, b in equations], atol=2e-4)


def test_a_few_steps_solve_short_rows_and_carry_long_ones_on():
    rows, table, equations = problem(64, True)
    exact, out = [np.linalg.solve(a, b) for a, b in equations], np.ones((len(LENGTHS), 64), "f4")
    errors = []
    for _ in range(3):
        solve_rows(rows, table, True, RIDGE, 3, 0, len(out), out)
        errors.append(np.abs(out - exact).max(axis=1))
    assert errors[0][LENGTHS <= 3].max() < 1e-4
    assert errors[2][-2] < errors[1][-2] / 2 < errors[0][-2] / 4


def test_other_rows_are_left_alone():
    rows, table, _ = problem(32, False)
    out = np.ones((len(LENGTHS), 32), "f4")
    solve_rows(rows, table, False, RIDGE, 3, 2, 5, out)
    assert np.flatnonzero((out != 1).any(axis=1)).tolist() == [2, 3, 4]

import threading

import pytest

from b2p.kernels.crew import shared_out


@pytest.fixture(autouse=True)
def _threads(monkeypatch):
    monkeypatch.setenv("B2P_THREADS", "3")


def test_all_threads_work_and_results_keep_their_order():
    together = threading.Barrier(3, timeout=60)

    def work(part):
        together.wait()
        return part

    assert shared_out(work, 9) == list(range(9))


@pytest.mark.parametrize("in_caller", [True, False])
def test_a_failure_on_any_thread_is_raised(in_caller):
    together, caller = threading.Barrier(3, timeout=60), threading.current_thread()

    def work(_):
        together.wait()
        if (threading.current_thread() is caller) == in_caller:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        shared_out(work, 3)


def test_work_may_share_out_work():
    assert shared_out(lambda n: sum(shared_out(int, n)), 6) == [0, 0, 1, 3, 6, 10]

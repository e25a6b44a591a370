import asyncio
import time

import pytest

from b2p.experiments import Experiment
from b2p.experiments.recorded.rounds import Learnt
from b2p.recommender import Request, RuleSet
from b2p.server.board import Board, shared_memory
from b2p.server.experiments import recorder
from b2p.server.experiments.arms import together
from b2p.server.service import Service
from b2p.server.settings import Settings
from b2p.store import open_store
from b2p.store.experiments import Runs
from b2p.store.exposures import Exposures
from b2p.store.store import StoreError


@pytest.fixture
def service_with(model):
    with open_store(str(model.with_name("log.sqlite"))) as store:

        def service(text):
            experiment = Experiment.parse(
                text + "\n[variants.a]\n[variants.b]", model.with_name("t.toml")
            )
            return Service(
                Settings(model, "", experiment=experiment), store, Board(shared_memory(1), 0)
            )

        yield service


def test_while_the_database_is_away_lists_go_on_and_a_bounded_number_wait(
    service_with, monkeypatch
):
    service = service_with("")
    monkeypatch.setattr(recorder, "WAITING", 1000)

    def refuse(*_):
        raise StoreError("the disk is full")

    async def ask(users):
        for user in users:
            assert (await service.listing(Request(user))).variant
            await asyncio.sleep(0)
            await service.trial.recorder.write()

    async def outage():
        with monkeypatch.context() as patch:
            patch.setattr(Exposures, "append", refuse)
            await ask(range(30))
            assert service.faults == {"log": "the disk is full"}
        await ask([30, 31])
        assert service.faults == {}

    asyncio.run(outage())
    kept = [Exposures(service.store).of_user(str(user)).height for user in range(32)]
    assert (kept[:5], kept[15:30], kept[31]) == ([1] * 5, [0] * 15, 1)


@pytest.mark.parametrize("text", ["start = 2999-01-01", "end = 2020-01-01", "traffic = 0"])
def test_outside_the_experiment_nothing_changes(service_with, text):
    service, request = service_with(text), Request("user-1-id")
    listing = asyncio.run(service.listing(request))
    assert (listing.variant, [listing.items]) == (None, service.recommender.answer([request]))


def test_a_variant_never_widens_what_a_request_allows():
    asked = RuleSet(
        allow=(1, "2", 3), deny=(4,), genres=("Drama", "News"), max_per_genre=2, offset=20
    )
    variant = RuleSet(allow=(2, "3", 5), deny=(6,), genres=("drama",), max_per_genre=5, pin=(5,))
    assert together(asked, variant) == RuleSet(
        allow=("2", 3), deny=(4, 6), genres=("Drama",), max_per_genre=2, offset=20, pin=(5,)
    )
    assert (
        together(RuleSet(allow=()), RuleSet()).allow
        == together(RuleSet(), RuleSet(allow=())).allow
        == ()
    )


def test_a_worker_makes_a_round_when_one_is_due(service_with, monkeypatch):
    service = service_with("window = '8h'\n[bandit]")
    learner, runs = service.trial._learner, Runs(service.store)

    def counted_after(hours):
        monkeypatch.setattr(time, "time_ns", lambda: start + int(hours * 3600e9))
        learner._settle()
        return (
            Learnt.decoded(runs.state(service.trial.recording.run))
            .table(2)
            .sum(axis=(1, 2))
            .tolist()
        )

    async def visit():
        await service.listing(Request("new"))
        await asyncio.sleep(0)
        await service.trial.recorder.write()

    start = time.time_ns()
    counted_after(0)
    asyncio.run(visit())
    assert [*map(counted_after, (0.9, 1.1, 9))] == [[0, 0, 0], [0, 0, 1], [1, 0, 0]]

"""The operations on experiments, and their part of a user's export."""

import asyncio
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from b2p.data import strata
from b2p.data.durations import to_datetime, wall_clock
from b2p.experiments.recorded.recording import Recording
from b2p.experiments.recorded.rounds import Learnt
from b2p.server import limits
from b2p.server.limits import Refusal
from b2p.server.operations import operation
from b2p.server.processes import run_module
from b2p.server.service import Service
from b2p.store.experiments import Runs

Stage = Literal["scheduled", "burn-in", "running", "ended", "not served"]

_analysing = asyncio.Lock()


class VariantStatus(Struct):
    name: str
    model: Annotated[str | None, Meta(description="Null for the server's own.")]
    rules: list[str]
    share: Annotated[float, Meta(description="Of new users; a bandit's is over all strata.")]
    lists: int
    settled: Annotated[int | None, Meta(description="A bandit's users whose window has closed.")]
    rewards: int | None
    by_stratum: dict[str, float] | None


class ExperimentStatus(Struct):
    name: str
    stage: Stage
    start: datetime
    metric: str
    control: str
    traffic: float
    policy: Annotated[str | None, Meta(description="Null for an A/B test.")]
    variants: list[VariantStatus]


class Experiments(Struct):
    experiments: list[ExperimentStatus]


@operation("GET", "/v1/experiments", "read")
async def experiments(service: Service) -> Experiments:
    """The experiments in this database, the last to be served first."""
    trial = service.trial

    def statuses() -> list[ExperimentStatus]:
        here = trial and trial.experiment.name
        return [_status(one, one.run.name == here) for one in Recording.all(service.store)]

    return Experiments(await asyncio.to_thread(statuses))


@operation("POST", "/v1/experiments/{name}/analysis", "admin")
async def analyze_experiment(service: Service, name: str) -> dict[str, Any]:
    """What `b2p experiment analyze --json` gives now.

    It reads every exposure, so it runs in a process of its own, and one at a time.
    """
    if name not in (run.name for run in await asyncio.to_thread(Runs(service.store).all)):
        raise Refusal(404, "there is no such experiment", "name")
    if _analysing.locked():
        raise limits.overloaded("analyses are under way")
    async with _analysing:
        if service.trial:
            await service.trial.recorder.write()
        module = "b2p.server.experiments.analysis"
        status, said = await run_module(module, name, service.settings.db, "stdout")
    if status:
        raise Refusal(503, "the analysis failed; the server's log says how")
    found: dict[str, Any] | str = msgspec.json.decode(said)
    if isinstance(found, str):
        raise Refusal(409, found)
    return found


def _status(recording: Recording, served: bool) -> ExperimentStatus:
    experiment, run = recording.experiment, recording.run
    names, lists = experiment.names, Runs(recording.store).lists(run)
    learnt = Learnt.decoded(run.state)
    variants = []
    for name, variant in experiment.variants.items():
        rules = list(msgspec.to_builtins(variant.rules) or ())
        model, shown = variant.model.name if variant.model else None, lists[names.index(name)]
        variants.append(VariantStatus(name, model, rules, variant.share, shown, None, None, None))
    if bandit := experiment.bandit:
        counts, chances = learnt.table(len(names)), learnt.probabilities(bandit, len(names))
        sizes = counts[0].sum(axis=1) + counts[2].sum(axis=1) + 1e-9
        for status in variants:
            at = names.index(status.name)
            own = [row[at] for row in chances]
            status.share = float(sizes @ own / sizes.sum())
            status.settled, status.rewards = (int(part[:, at].sum()) for part in counts[:2])
            if bandit.by_stratum:
                status.by_stratum = dict(zip(strata.NAMES, own, strict=True))
    return ExperimentStatus(
        experiment.name,
        _stage(recording, served),
        to_datetime(recording.start),
        experiment.design.metrics[0].name,
        experiment.control,
        experiment.draw.traffic,
        bandit.policy if bandit else None,
        variants,
    )


def _stage(recording: Recording, served: bool) -> Stage:
    experiment, now = recording.experiment, wall_clock()
    if experiment.end is not None and now >= experiment.end:
        return "ended"
    if not served:
        return "not served"
    if now < recording.start:
        return "scheduled"
    return "burn-in" if now < recording.start + experiment.burn_in else "running"

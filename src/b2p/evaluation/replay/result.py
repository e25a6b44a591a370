"""What `replay` returns: a verdict, frames, text, JSON and the report."""

from dataclasses import asdict
from typing import Any

import polars as pl

from b2p.data.durations import format_duration
from b2p.evaluation.groups import KINDS
from b2p.evaluation.replay.schedules import FROZEN, Schedule
from b2p.evaluation.replay.serving import Cost
from b2p.evaluation.replay.verdict import Verdict
from b2p.evaluation.result import Evaluation, frame_of
from b2p.models import Model
from b2p.report.numbers import counted, figure, plain_table
from b2p.report.parts import Page
from b2p.report.reportable import Reportable, paragraphs

_PRINTED_STEPS = 24


class Replay(Reportable):
    """`evaluation` has the schedules as its models and the steps as its windows.

    It gives every figure's interval, and the paired tests.
    """

    title = "Replay evaluation"

    def __init__(
        self,
        evaluation: Evaluation,
        model: Model,
        schedules: list[Schedule],
        costs: dict[str, Cost],
        steps: list[int],  # those that have figures, counted from zero
        horizon: int,
    ) -> None:
        self.evaluation, self.model, self.costs, self.steps = evaluation, model, costs, steps
        self.schedules, self.labels, self._horizon = schedules, evaluation.labels, horizon
        fits = {schedule.label: [*map(schedule.last_fit, steps)] for schedule in schedules}
        self.verdict = Verdict(evaluation, fits)

    def value(self, schedule: str, metric: str = "map", group: str = "all") -> float:
        """One figure of a schedule, such as "refit every 1h", "updates only" or "frozen"."""
        return self.evaluation.value(schedule, metric, group)

    def table(self, group: str = "all") -> pl.DataFrame:
        """A row for each schedule: its metrics, its number of fits, and its seconds."""
        costs = frame_of(map(asdict, self.costs.values()))
        return self.evaluation.table(group).rename({"model": "schedule"}).hstack(costs)

    def by_step(self) -> pl.DataFrame:
        """`schedule, step, start, users, steps_since_fit`, each metric, and `gain`.

        The gain is in MAP over the frozen model, from `gain_low` to `gain_high` at 95%.
        """
        result = self.evaluation
        rows = []
        for schedule in self.schedules:
            label = schedule.label
            values = {name: result.figures.by_window(label, name) for name in result.metrics}
            gains = result.figures.differences_by_window(label, FROZEN.label, "map")
            for at, (step, facts) in enumerate(zip(self.steps, result.windows, strict=True)):
                low, high = gains[at].interval
                rows.append(
                    {"schedule": label, "step": step, "start": facts.start, "users": facts.users}
                    | {"steps_since_fit": step - schedule.last_fit(step)}
                    | {name: figures[at] for name, figures in values.items()}
                    | {"gain": gains[at].value, "gain_low": low, "gain_high": high}
                )
        return frame_of(rows)

    def per_user(self) -> pl.DataFrame:
        """`schedule, step, user_id, history, stratum` and each metric that one user has."""
        users = self.evaluation.per_user().rename({"model": "schedule", "window": "step"})
        return users.with_columns(step=pl.Series(self.steps).gather(users["step"]))

    @property
    def ages(self) -> list[str]:
        """How old the frozen model is at each step."""
        return [format_duration(step * self._horizon) if step else "0" for step in self.steps]

    @property
    def summary(self) -> str:
        """How the replay was set up, in a line."""
        steps = counted(len(self.steps), "step")
        return f"The model {self.model.name} over {self.evaluation.described(steps)}"

    @property
    def problems(self) -> list[str]:
        return self.evaluation.problems

    @property
    def notes(self) -> list[str]:
        return self.evaluation.notes

    @property
    def text(self) -> str:
        result = self.evaluation
        gains = {label: gain for label, gain in self.verdict.gains.items() if gain.measured}
        kinds = result.figures.peopled(KINDS)
        overall = plain_table(
            ["MAP", *kinds, "against frozen", "95% interval", "fits"],
            [
                [label, *(figure(self.value(label, group=kind)) for kind in kinds)]
                + ([gain.size, gain.interval] if (gain := gains.get(label)) else ["", ""])
                + [f"{self.costs[label].fits:,}"]
                for label in self.labels
            ],
        )
        columns = [map(figure, result.figures.by_window(label, "map")) for label in self.labels]
        starts = [f"{facts.start:%Y-%m-%d %H:%M}" for facts in result.windows]
        users = [f"{facts.users:,}" for facts in result.windows]
        rows = list(zip(starts, users, *columns, strict=True))
        stride = -(-len(rows) // _PRINTED_STEPS)
        heading = "MAP by step" + f", one in {stride}" * (stride > 1)
        by_step = plain_table([heading, "users", *self.labels], rows[::stride])
        verdict = [self.verdict.text, *self.verdict.remarks]
        return paragraphs(verdict, [self.summary], overall, by_step)

    def _content(self) -> dict[str, Any]:
        result, verdict = self.evaluation, self.verdict
        refits = [verdict.refits.comparison] if verdict.refits else []
        return {
            "model": self.model.name,
            "settings": self.model.settings(),
            "schedules": {
                label: {"refit_steps": every, "updated": updated}
                | result.figures_of(label)
                | asdict(self.costs[label])
                for label, every, updated in self.schedules
            },
            "verdict": {
                "text": verdict.text,
                "outcomes": {label: gain.outcome for label, gain in verdict.gains.items()},
                "refits": verdict.refits and verdict.refits.outcome,
                "kept": verdict.kept,
            },
            "comparisons": [test.row() for test in result.tests() + refits],
            "setup": result.setup,
            "steps": [
                {"step": step, **asdict(facts)}
                for step, facts in zip(self.steps, result.windows, strict=True)
            ],
        }

    def _page(self, title: str) -> Page:
        from b2p.evaluation.replay.page import page_of

        return page_of(self, title)

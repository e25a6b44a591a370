"""What `analyze_survey` returns: a verdict, frames, text, JSON and the report."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from b2p.experiments.survey import tables, verdict
from b2p.experiments.survey.findings import Findings
from b2p.metrics.estimates import mean_of
from b2p.report.numbers import counted, plain_table
from b2p.report.parts import Page, Table
from b2p.report.reportable import Reportable, paragraphs


class SurveyAnalysis(Reportable):
    """`findings` holds every figure."""

    title = "User study"

    def __init__(self, source: str, findings: Findings) -> None:
        self.source, self.findings = source, findings

    @property
    def verdict(self) -> str:
        return verdict.headline(self.findings)

    def scores(self) -> pl.DataFrame:
        """A row for each participant: `user_id`, `condition`, each construct, and behaviour.

        A construct's column is the mean of its statements, and `NAME_factor` its factor score.
        """
        found, sample = self.findings, self.findings.sample
        factors = {f"{name}_factor": values for name, values in found.factor_scores.items()}
        about = {"user_id": sample.users, "condition": sample.conditions}
        return pl.DataFrame(about | sample.scores() | factors | sample.behaviour).fill_nan(None)

    @property
    def summary(self) -> str:
        sample, questionnaire = self.findings.sample, self.findings.questionnaire
        return (
            f"{self.source}: {counted(len(sample), 'participant')} and "
            f"{counted(len(sample.statements), 'statement')} of the questionnaire "
            f"{questionnaire.name}, on a scale of {questionnaire.scale.lowest} to "
            f"{questionnaire.scale.highest}."
        )

    @property
    def problems(self) -> list[str]:
        return [*self.findings.sample.problems, *verdict.improprieties(self.findings)]

    @property
    def notes(self) -> list[str]:
        return [*self.findings.sample.notes, *verdict.cautions(self.findings)]

    @property
    def text(self) -> str:
        found = self.findings
        shown = [tables.means(found), tables.comparisons(found), tables.reliability(found)]
        shown += [tables.statements(found), tables.fits(found)]
        if found.exploration:
            shown.insert(-1, tables.pattern(found.exploration))
        if found.structure:
            shown.append(tables.effects("Path", found.structure.of_kind("direct")))
            shown.append(tables.effects("Indirect effect", found.structure.of_kind("route")))
        words = [self.verdict, *verdict.remarks(found)]
        return paragraphs(words, [self.summary], *(_plain(table) for table in shown if table.rows))

    def _content(self) -> dict[str, Any]:
        found, sample = self.findings, self.findings.sample
        means, scores = found.means(), sample.scores()

        def by_condition(metric: str) -> dict[str, float]:
            return {name: means[metric][name].value for name in sample.groups}

        return {
            "verdict": {"text": self.verdict, "remarks": verdict.remarks(found)},
            "questionnaire": found.questionnaire.name,
            "participants": len(sample),
            "conditions": {name: int(group.sum()) for name, group in sample.groups.items()},
            "control": next(iter(sample.groups), None),
            "constructs": {
                name: {"mean": mean_of(scores[name]).value, "means": by_condition(name)}
                | {"alpha": one.alpha, "alpha_low": one.low, "alpha_high": one.high}
                | {"omega": found.omega(name), "ave": found.ave(name)}
                for name, one in found.reliability.items()
            },
            "behaviour": {
                name: {"mean": mean_of(values).value, "means": by_condition(name)}
                for name, values in sample.behaviour.items()
            },
            "statements": {
                one.id: {
                    "construct": one.construct,
                    "reversed": one.reversed,
                    "answers": int(np.isfinite(sample.ratings[one.id]).sum()),
                    "mean": mean_of(sample.ratings[one.id]).value,
                    "with_rest": found.reliability[one.construct].with_rest[one.id],
                    "alpha_without": found.reliability[one.construct].without[one.id],
                }
                for one in sample.statements
            },
            "comparisons": [asdict(one) | {"outcome": one.outcome} for one in found.comparisons],
            "exploratory": found.exploration,
            "confirmatory": found.confirmation,
            "structural": found.structure,
            "problems": self.problems,
        }

    def _page(self, title: str) -> Page:
        from b2p.experiments.survey.page import page_of

        return page_of(self, title)


def _plain(table: Table) -> list[str]:
    rows = [[cell if isinstance(cell, str) else cell.text for cell in row] for row in table.rows]
    return plain_table(table.header, rows)

"""What `study` returns: verdicts, frames, text, JSON and the report."""

import textwrap
from collections import Counter
from typing import Any, cast

import polars as pl

from b2p.errors import InputError
from b2p.evaluation.result import Evaluation
from b2p.evaluation.study.claims import claims_of, outsider_remark
from b2p.evaluation.study.lineup import Lineup
from b2p.evaluation.study.proxies import Contrast
from b2p.evaluation.study.tables import tables_of
from b2p.models.bootstrapped import PAPERS_THETA
from b2p.report.numbers import listing, plain_table
from b2p.report.parts import Page
from b2p.report.reportable import Reportable, paragraphs

_WIDTH = 100


class Study(Reportable):
    """`evaluation` holds every model's figures on the test windows, with intervals and tests."""

    title = "The B2P study"

    def __init__(
        self, evaluation: Evaluation, lineup: Lineup, contrasts: list[Contrast], validation: str
    ) -> None:
        self.evaluation, self.lineup, self.validation = evaluation, lineup, validation
        self.theta, self.models = cast(int, lineup.b2p.theta), lineup.models
        self.claims = claims_of(evaluation.figures, lineup, contrasts)
        self.tables = tables_of(evaluation.figures, lineup, contrasts)

    @property
    def headline(self) -> str:
        counts = Counter(claim.outcome for claim in self.claims)
        verbs = {
            "holds": ("holds", "hold"),
            "does not hold": ("does not hold", "do not hold"),
            "unclear": ("is unclear", "are unclear"),
            "not tested": ("could not be tested",) * 2,
        }
        parts = [
            f"{counts[outcome]} {verbs[outcome][counts[outcome] > 1]}"
            for outcome in sorted(counts, key=list(verbs).index)
        ]
        return f"The paper's {len(self.claims)} claims on this log: {listing(parts)}."

    @property
    def remarks(self) -> list[str]:
        theta = (
            f"B2P-BE is tuned to θ = {self.theta:,} and κ = {self.lineup.b2p.kappa:g}: users with "
            f"more items than θ get EASE, and the others 2P. The paper finds θ = {PAPERS_THETA}."
        )
        return [theta, *filter(None, [outsider_remark(self.evaluation.figures)])]

    @property
    def summary(self) -> str:
        """How the study was set up."""
        return f"Tested on {self.evaluation.summary}. Settings were chosen on {self.validation}."

    @property
    def problems(self) -> list[str]:
        """What was skipped, and what failed."""
        skipped = [f"Skipped {what}: {why}." for what, why in self.lineup.skipped.items()]
        return skipped + self.evaluation.problems

    @property
    def notes(self) -> list[str]:
        """What was decided or left out. The infused forms of EASE would only repeat its notes."""
        return [note for note in self.evaluation.notes if not note.startswith("ease κ")]

    def table(self, name: str) -> pl.DataFrame:
        """table1, ks, table2, table3, figure2_map, figure2_coverage, figure2_trade or tuning."""
        if name not in self.tables:
            raise InputError(f"this study has no table {name!r}. It has: {', '.join(self.tables)}")
        return self.tables[name].frame

    def _content(self) -> dict[str, Any]:
        return {
            "verdict": self.headline,
            "claims": self.claims,
            "theta": self.theta,
            "kappa": {trade.model: kappa for trade, kappa in self.lineup.chosen.items()},
            "remarks": self.remarks,
            "tables": {name: table.frame.to_dicts() for name, table in self.tables.items()},
            "settings": {label: model.settings() for label, model in self.models.items()},
            "skipped": self.lineup.skipped,
            "setup": self.evaluation.setup,
            "validation": self.validation,
            "windows": self.evaluation.windows,
        }

    def _page(self, title: str) -> Page:
        from b2p.evaluation.study.page import page_of

        return page_of(self, title)

    @property
    def text(self) -> str:
        """The verdicts and the tables."""
        blocks = [[self.headline]]
        for claim in self.claims:
            facts = f"Here: {claim.finding}", f"Paper: {claim.paper}"
            blocks += [[f"{claim.outcome.capitalize()}: {claim.statement}", *_filled(*facts)]]
        blocks += [textwrap.wrap(line, _WIDTH) for line in (*self.remarks, self.summary)]
        for table in self.tables.values():
            caption = textwrap.wrap(table.caption, _WIDTH)
            blocks += [[table.title, *caption, *plain_table(table.header, table.cells)]]
        return paragraphs(*blocks)


def _filled(*lines: str) -> list[str]:
    wrap = textwrap.TextWrapper(_WIDTH, initial_indent="  ", subsequent_indent="    ").wrap
    return [part for line in lines for part in wrap(line)]

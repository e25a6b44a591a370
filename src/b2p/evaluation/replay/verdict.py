"""The answer in plain words: what do updates gain, and what do refits add to them?"""

from b2p.evaluation.result import Evaluation
from b2p.evaluation.verdict import Finding, for_whom
from b2p.report.numbers import percent


class Verdict:
    """`gains` set each schedule against the frozen model.

    `refits` sets the schedule with the most fits against that with the fewest, if they differ.
    """

    def __init__(self, result: Evaluation, refitted: dict[str, list[int]]) -> None:
        """`refitted` has, for each schedule, the step of the fit behind each step's lists."""
        figures, self._step = result.figures, result.setup.horizon
        findings = [Finding.of(test, figures) for test in result.tests()]
        self.gains = {f.comparison.model: f for f in findings if f.group == "all"}
        live = list(self.gains)
        self._most, self._least = live[0], live[-1]
        self._alone = not any(refitted[self._least])
        self._kinds = [f for f in findings if f.comparison.model == self._least][1:]
        self.refits: Finding | None = None
        if refitted[self._most] != refitted[self._least]:
            (test,) = figures.compare([(self._most, self._least)], "map", ["all"])
            self.refits = Finding.of(test, figures)

    @property
    def headline(self) -> str:
        gain, frozen = self.gains[self._least], "a model left as it was fitted"
        what = f"updating every {self._step}" + f", with a {self._least}," * (not self._alone)
        size = gain.size.lstrip("+−")
        said = {
            "better": f"{what} gains {size} in MAP over {frozen}",
            "worse": f"{what} loses {size} of MAP against {frozen}",
            "same": f"{what} does exactly as well as {frozen}",
            "unclear": f"{what} is not clearly different from {frozen}",
            "too few": "there are too few test users to tell what fresher data would gain",
        }[gain.outcome]
        return f"{said[0].upper()}{said[1:]}."

    @property
    def kept(self) -> float | None:
        """The MAP of the schedule with the fewest fits, as a share of that with the most."""
        refits = self.refits
        return refits.baseline / refits.value if refits and refits.value else None

    @property
    def lead(self) -> str:
        refits = self.refits
        if refits is None or refits.outcome == "too few":
            return ""
        most = f"A {self._most}"
        least = "updates alone" if self._alone else f"a {self._least}"
        keeps = f"which {'keep' if self._alone else 'keeps'} {percent(self.kept or 0)} of its MAP"
        return {
            "better": f"{most} does better than {least}, {keeps}.",
            "worse": f"{most} does worse than {least}, by {refits.size.lstrip('−')}.",
            "same": f"{most} adds nothing to {least}.",
            "unclear": f"{most} is not clearly different from {least}"
            + f", {keeps}" * bool(self.kept)
            + ".",
        }[refits.outcome]

    @property
    def remarks(self) -> list[str]:
        if not self.gains[self._least].measured:
            return []
        subject = f"Against the frozen model, “{self._least}” is"
        return [for_whom(self._kinds, subject)]

    @property
    def text(self) -> str:
        return f"{self.headline} {self.lead}".rstrip()

    def __str__(self) -> str:
        return self.text

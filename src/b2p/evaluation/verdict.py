"""The answer in plain words: does the model beat the baseline, for whom, and how sure is that?"""

from dataclasses import dataclass
from math import isnan

from b2p.evaluation.figures import Comparison, Figures
from b2p.evaluation.groups import KINDS, WHO
from b2p.evaluation.measures import Metric
from b2p.metrics.estimates import CONFIDENCE
from b2p.report.numbers import change, counted, figure, listing, p_value
from b2p.report.parts import Tone
from b2p.text import printable

LEVEL = round(1 - CONFIDENCE, 9)
FEWEST_USERS = 30  # Most users score zero, so with fewer a t-test is not to be trusted.


@dataclass(frozen=True)
class Finding:
    group: str
    outcome: str  # better, worse, same, unclear or too few
    comparison: Comparison
    value: float
    baseline: float

    @classmethod
    def of(cls, test: Comparison, figures: Figures) -> "Finding":
        difference = test.difference.value * (Metric.parse(test.metric).direction or 1)
        if test.users < FEWEST_USERS:
            outcome = "too few"
        elif test.p_value < LEVEL:
            outcome = "better" if difference > 0 else "worse"
        else:
            outcome = "same" if difference == 0 == test.difference.error else "unclear"
        labels = test.model, test.against
        ours, theirs = (figures.estimate(label, test.metric, test.group).value for label in labels)
        return cls(test.group, outcome, test, ours, theirs)

    @property
    def words(self) -> str:
        said = {"unclear": "no clear difference", "same": "the same", "too few": "too few to tell"}
        return said.get(self.outcome, self.outcome)

    @property
    def measured(self) -> bool:
        """Whether the interval and the p-value are worth showing."""
        return self.outcome not in ("too few", "same")

    @property
    def tone(self) -> Tone:
        return (
            "good" if self.outcome == "better" else "bad" if self.outcome == "worse" else "neutral"
        )

    @property
    def size(self) -> str:
        lift, difference = self.comparison.lift.value, self.comparison.difference.value
        return figure(difference, signed=True) if isnan(lift) else change(lift)

    @property
    def interval(self) -> str:
        lift, difference = self.comparison.lift, self.comparison.difference
        if isnan(difference.error):
            return ""
        if isnan(lift.value):
            return " to ".join(figure(end, signed=True) for end in difference.interval)
        return " to ".join(map(change, self.comparison.bounded_lift[1:]))

    def __str__(self) -> str:
        test = self.comparison
        who = f"{self.group.capitalize()} users" + f" ({WHO[self.group]})" * (self.group != "all")
        facts = [f"{figure(self.value)} against {figure(self.baseline)}"]
        if self.measured:
            facts.append(f"{self.size} ({self.interval}), {p_value(test.p_value)}")
        return f"{who}: {self.words}. {', '.join(facts)}; {counted(test.users, 'user')}."


@dataclass(frozen=True)
class Verdict:
    headline: str
    findings: tuple[Finding, ...] = ()
    remarks: tuple[str, ...] = ()
    for_whom: str = ""

    @property
    def text(self) -> str:
        return f"{self.headline} {self.for_whom}".rstrip()

    @property
    def lines(self) -> list[str]:
        return [self.text, *(f"  {finding}" for finding in self.findings), *self.remarks]

    def __str__(self) -> str:
        return "\n".join(map(printable, self.lines))


def verdict_of(
    figures: Figures, labels: list[str], baseline: str | None, metric: Metric
) -> Verdict:
    """About the first of `labels` that is not the baseline."""
    name = str(metric)
    labels = [label for label in labels if figures.has(label, name)]
    values = {label: figures.estimate(label, name).value for label in labels}
    if not (judged := [label for label in labels if not isnan(values[label])]):
        return Verdict(f"No user has a value for {metric.title}.")
    best = max(judged, key=lambda label: values[label] * (metric.direction or 1))
    leads = f"{best} has the {'lowest' if metric.direction < 0 else 'highest'} {metric.title}"
    others = [label for label in judged if label != baseline]
    if baseline not in judged or not others or not metric.direction:
        alone = f"{best} has {metric.title} {figure(values[best])}."
        return Verdict(f"{leads}, {figure(values[best])}." if len(judged) > 1 else alone)

    model = others[0]
    tests = figures.compare([(label, baseline) for label in others], name, KINDS)
    findings = tuple(Finding.of(test, figures) for test in tests if test.model == model)
    remarks = []
    windows = [*zip(*(figures.by_window(label, name) for label in (model, baseline)), strict=True)]
    if len(windows) > 1:
        ahead = sum((ours - theirs) * metric.direction > 0 for ours, theirs in windows)
        remarks.append(f"{model} is ahead of {baseline} in {ahead} of {len(windows)} windows.")
    if best not in (model, baseline):
        remarks.append(f"Of the {len(judged)} models, {leads}: {figure(values[best])}.")
    if any(f.outcome == "unclear" and f.comparison.difference.p_value < LEVEL for f in findings):
        remarks.append(
            f"Each p allows for all {len(tests)} comparisons made and the intervals do not, so "
            "one can exclude zero though the difference is not clear."
        )
    overall, *kinds = findings
    whom = for_whom(kinds) if overall.measured else ""
    return Verdict(_headline(model, baseline, overall), findings, tuple(remarks), whom)


def _headline(model: str, baseline: str, overall: Finding) -> str:
    return {
        "better": f"{model} beats {baseline} overall",
        "worse": f"{model} loses to {baseline} overall",
        "same": f"{model} does exactly as well as {baseline}",
        "unclear": f"Overall, {model} is not clearly different from {baseline}",
        "too few": f"There are too few test users to tell whether {model} beats {baseline}",
    }[overall.outcome] + "."


def for_whom(kinds: list[Finding], subject: str = "It is") -> str:
    phrases = {
        "better": "better",
        "worse": "worse",
        "same": "the same",
        "unclear": "not clearly different",
    }
    parts = [
        f"{phrase} for {listing(who)} users"
        for outcome, phrase in phrases.items()
        if (who := [finding.group for finding in kinds if finding.outcome == outcome])
    ]
    if len(parts) > 1:
        parts[-1] = f"and {parts[-1]}"
    told = {"all", *(finding.group for finding in kinds if finding.outcome != "too few")}
    untold = [group for group in KINDS if group not in told]
    said = [f"{subject} {', '.join(parts)}."] * bool(parts)
    said += [f"There are too few {listing(untold)} users to tell."] * bool(untold)
    return " ".join(said)

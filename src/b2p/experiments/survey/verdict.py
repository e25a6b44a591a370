"""The findings in plain words."""

from collections.abc import Iterator
from itertools import combinations
from math import isnan

from b2p.experiments.survey.findings import Findings
from b2p.experiments.survey.fit import Fit
from b2p.report.numbers import counted, fixed, listing

RELIABLE = 0.7  # α
_WEAK_LOADING, _LOW_AVE, _STEADY = 0.4, 0.5, 100
_FITS = {"good": "fits well", "fair": "fits fairly well", "poor": "fits poorly"}


def headline(found: Findings) -> str:
    if not found.comparisons:
        return _reliability(found)
    control, *variants = found.sample.groups
    clauses = []
    for variant in variants:
        own = [one for one in found.comparisons if one.variant == variant]
        moved = {way: [o.metric for o in own if o.outcome == way] for way in ("higher", "lower")}
        if parts := [f"{way} on {listing(names)}" for way, names in moved.items() if names]:
            clauses.append(f"{variant} is {', and '.join(parts)}")
    if not clauses:
        return f"No condition differs clearly from {control}."
    return f"Against {control}, {'; '.join(clauses)}."


def remarks(found: Findings) -> list[str]:
    lines = [_reliability(found)] if found.comparisons else []
    if found.confirmation:
        lines.append(_fit("factor model", found.confirmation.fit))
    if structure := found.structure:
        if structure.fit.grade == "poor":
            lines.append(_fit("structural model", structure.fit) + " Doubt its paths.")
        ways = [way for way in structure.of_kind("route") if way.clear]
        ways = [way for way in ways if way.source in structure.treatments] or ways
        if strongest := sorted(ways, key=lambda way: -abs(way.estimate))[:3]:
            sizes = [f"{way.label} ({fixed(way.estimate, True)})" for way in strongest]
            lead = "The largest clear" if len(ways) > len(strongest) else "Clear"
            lines.append(f"{lead} indirect effects, in standard deviations: {'; '.join(sizes)}.")
    return lines


def improprieties(found: Findings) -> Iterator[str]:
    models = [model for model in (found.confirmation, found.structure) if model]
    for id in dict.fromkeys(id for model in models for id in model.heywood_cases):
        yield (
            f"The solution is improper: the error variance of {id} would be negative (a Heywood "
            "case), and is held at zero. Its construct has too few statements that agree, or "
            "there are too few participants. Doubt its loadings and paths."
        )
    if found.confirmation and (names := found.confirmation.inseparable):
        yield (
            f"The solution is improper: {listing(names)} correlate more than distinct constructs "
            "can. Merge them, or reword their statements."
        )


def cautions(found: Findings) -> Iterator[str]:
    """What the next version of the questionnaire should mend."""
    backwards = set()
    for name, reliability in found.reliability.items():
        # One wrong statement lowers the others' correlations too, so only the worst is named.
        worst = min(reliability.with_rest, key=reliability.with_rest.__getitem__)
        if reliability.with_rest[worst] < -0.1:
            backwards.add(worst)
            yield (
                f"{worst} runs against the other statements of {name}. Check `reversed` on each, "
                "and that the export has not reversed them already."
            )
    if model := found.confirmation:
        weak = [id for id, size in model.loadings.items() if size < _WEAK_LOADING]
        if weak := [id for id in weak if id not in backwards]:
            yield f"Loadings under {_WEAK_LOADING} say little of their construct: {listing(weak)}."
        if thin := [name for name, ave in model.ave.items() if ave < _LOW_AVE]:
            yield f"With an AVE under {_LOW_AVE}, most variance is error: {listing(thin)}."
        for one, other in combinations(model.ave, 2):
            r = model.correlations[one][other]
            if (r**2 > model.ave[one] or r**2 > model.ave[other]) and not model.inseparable:
                yield f"{one} and {other} overlap: they correlate at {fixed(r)}, above √AVE."
        if len(found.sample) < _STEADY:
            yield f"With under {_STEADY} participants, the models' figures are rough."
    if exploration := found.exploration:
        for id, factor in exploration.strays.items():
            yield f"In the exploratory analysis {id} goes with {factor}, not its own construct."
        if (suggested := exploration.suggested_factors) != len(exploration.factors):
            yield (
                f"Parallel analysis suggests {counted(suggested, 'factor')}, not "
                f"{len(exploration.factors)}; --factors explores another number."
            )


def _reliability(found: Findings) -> str:
    alphas = {name: one.alpha for name, one in found.reliability.items() if not isnan(one.alpha)}
    if not alphas:
        return "No construct has statements enough to judge its reliability."
    if weak := [f"{name} (α = {fixed(a)})" for name, a in alphas.items() if a < RELIABLE]:
        return f"Reliability is under the usual {RELIABLE} for {listing(weak)}."
    least = fixed(min(alphas.values()))
    return f"The statements measure {listing(list(alphas))} reliably (α from {least})."


def _fit(model: str, fit: Fit) -> str:
    if not fit.df:
        return f"The {model} has no degree of freedom left, so its fit cannot be tested."
    cfi, rmsea = fixed(fit.cfi, decimals=3), fixed(fit.rmsea, decimals=3)
    return f"The {model} {_FITS[fit.grade]} (CFI {cfi}, RMSEA {rmsea})."

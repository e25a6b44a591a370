"""Simulated experiments whose truth is known: false winners, power and regret.

    python benchmarks/experiments/trials.py [--runs 2000] [--log EVENTS] [aa] [power] [regret]

Every verdict is the product's own. The tests run the same functions at a smaller size.
"""

import argparse
from collections import deque

import numpy as np
import polars as pl

import b2p
from b2p.data.durations import DAY
from b2p.experiments import Analysis, Bandit, Counts, plan
from b2p.experiments.analysis.sample import Outcome, Sample
from b2p.experiments.design import Design
from b2p.experiments.goals import Goal
from b2p.experiments.planning.rehearsal import WEEK, Rehearsal

# A metric, the variants' shares, and whether earlier behaviour is a covariate.
AA_TESTS = {
    "events, even split": ("events", (0.5, 0.5), False),
    "events, 90/10 split": ("events", (0.9, 0.1), False),
    "events, with CUPED": ("events", (0.5, 0.5), True),
    "click-through, 3 variants": ("click_through", (1 / 3,) * 3, False),
    "conversion": ("clicked", (0.5, 0.5), False),
}


def false_winners(runs, tests=AA_TESTS, days=28, daily_users=150):
    """For each test, the runs that named a winner on any day, and that had p < 0.05 on any day.

    Users' rates are Pareto with index 1.5, so their variance is infinite. Users come back, so
    their figures grow from look to look.
    """
    named, peeked = dict.fromkeys(tests, 0), dict.fromkeys(tests, 0)
    users = days * daily_users
    ages = np.arange(days)[:, None] - np.arange(users) // daily_users
    presence = (ages >= 0) * 0.85 ** ages.clip(0)
    for run in range(runs):
        random = np.random.default_rng(run)
        rates = 0.05 + 0.5 * random.pareto(1.5, users)
        lists = random.poisson(rates * presence) + (ages == 0)
        clicks = random.binomial(lists, random.beta(1, 6, users)).cumsum(axis=0)
        lists, earlier = lists.cumsum(axis=0), random.poisson(3 * rates)
        for test, (metric, shares, adjusted) in tests.items():
            names = "abc"[: len(shares)]
            variants = random.choice(len(shares), users, p=shares).astype(np.uint8)
            planned = dict(zip(names, shares, strict=True))
            design = Design([Goal(metric)], (), "a", planned, looks="daily", planned_users=users)
            won = low = False
            for day in range(7, days + 1):  # No winner is named sooner.
                seen = day - 1, slice(day * daily_users)
                outcome = {
                    "events": Outcome(lists[seen]),
                    "click_through": Outcome(clicks[seen], lists[seen]),
                    "clicked": Outcome(clicks[seen] > 0),
                }[metric]
                before = {"earlier": earlier[seen[1]]} if adjusted else {}
                sample = Sample(names, variants[seen[1]], {metric: outcome}, before, days=day)
                result = Analysis(sample, design)
                won |= result.winner is not None
                low |= any(one.adjusted_p_value < 0.05 for one in result.tests[metric])
            named[test] += won
            peeked[test] += low
    return {test: (named[test] / runs, peeked[test] / runs) for test in tests}


def visits(seed, users, days=42):
    """A log whose users come at an even pace, with log-normal activity, and fade within weeks."""
    random = np.random.default_rng(seed)
    counts = 1 + random.poisson(random.lognormal(0, 1.1, users))
    user = np.repeat(np.arange(users), counts)
    later = random.exponential(4, len(user)) * (np.diff(user, prepend=-1) == 0)
    day = random.uniform(0, days, users)[user] + later
    log = {"user_id": user, "item_id": random.integers(500, size=len(user))}
    frame = pl.DataFrame(log | {"timestamp": (1.7e9 + day * 86400).astype(np.int64)})
    return b2p.Dataset.from_frame(frame.filter(day < days), horizon="1d")


def power_met(runs, planned_on, tried_on, metric, effect, looks):
    """The users that `plan` asks for 80% power, and the runs of that size that find the effect."""
    planned = plan(planned_on, effect, metric, looks=looks)
    everyone = Rehearsal(tried_on, DAY, None).sample(metric, planned.weeks * WEEK)
    values = everyone.outcomes[metric].values.astype(np.int64)
    design = Design([Goal(metric)], (), "a", looks=looks, planned_users=planned.users)
    found = 0
    for run in range(runs):
        random = np.random.default_rng(run)
        chosen = random.integers(len(values), size=planned.users)
        treated = random.random(planned.users) < 0.5
        own = values[chosen]
        if planned.conversion:
            rate = values.mean()
            extra = random.binomial(1 - own, effect * rate / (1 - rate))
        else:
            extra = random.binomial(own, effect)
        before = {name: column[chosen] for name, column in everyone.covariates.items()}
        outcomes = {metric: Outcome(own + treated * extra)}
        sample = Sample("ab", treated.astype(np.uint8), outcomes, before, days=7)
        found += Analysis(sample, design).winner == "b"
    return planned.users, found / runs


def regret(runs, bandit, rates=(0.10, 0.11, 0.13), days=28, rounds=4, users=500):
    """Expected rewards lost, over an even split's. Rewards are known a day late."""
    rates, lost = np.array(rates), 0.0
    gaps = rates.max() - rates
    for run in range(runs):
        random = np.random.default_rng(run)
        counts, waiting = Counts(*np.zeros((3, len(rates)))), deque()
        for _ in range(days * rounds):
            waiting.append(random.multinomial(users, bandit.probabilities(counts)))
            lost += waiting[-1] @ gaps
            done = waiting.popleft() if len(waiting) > rounds else np.zeros(len(rates), int)
            paid = counts.rewards + random.binomial(done, rates)
            counts = Counts(counts.settled + done, paid, np.sum(waiting, axis=0, dtype=float))
    return lost / (runs * days * rounds * users * gaps.mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["aa", "power", "regret"])
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--log", help="plan on this log, and resample its users")
    given = parser.parse_args()
    if "power" in given.parts:
        if given.log:
            logs, cases = [b2p.Dataset.read(given.log)] * 2, [("returned", 0.05), ("events", 0.05)]
        else:
            logs, cases = (
                [visits(0, 200_000), visits(1, 200_000)],
                [("converted", 0.1), ("events", 0.1)],
            )
        for metric, effect in cases:
            for looks in ("daily", "once"):
                users, found = power_met(given.runs, *logs, metric, effect, looks)
                print(
                    f"Power, {metric} +{effect:.0%}, {looks}: {found:.1%} with {users:,} users",
                    flush=True,
                )
    if "regret" in given.parts:
        for policy in ("thompson", "epsilon-greedy", "ucb1"):
            lost = regret(given.runs // 20, Bandit(policy))
            print(f"Regret, {policy}: {lost:.0%} of an even split's", flush=True)
    if "aa" in given.parts:
        for test, (named, peeked) in false_winners(given.runs).items():
            print(f"A/A, {test}: {named:.2%} name a winner; {peeked:.1%} would by a plain p-value")


if __name__ == "__main__":
    main()

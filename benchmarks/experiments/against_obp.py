"""Off-policy estimates beside Open Bandit Pipeline's, on the sample in its package.

Its pinned requirements are too old to install, but its estimators run on newer ones:

    pip install --no-deps --target FOLDER obp==0.5.7    # it needs pandas, scikit-learn and torch
    PYTHONPATH=FOLDER python benchmarks/experiments/against_obp.py
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np
import polars as pl

from b2p.experiments import off_policy, policy_value

CAMPAIGNS = [(logging, who) for logging in ("random", "bts") for who in ("all", "men", "women")]


def their_estimators():
    """Without its packages' own imports, which bring in plotting and much else."""
    folder = (
        sys.modules["obp"].__path__[0]
        if "obp" in sys.modules
        else find_spec("obp").submodule_search_locations[0]
    )
    for name, path in (("obp", Path(folder)), ("obp.ope", Path(folder) / "ope")):
        sys.modules.setdefault(name, ModuleType(name)).__path__ = [str(path)]
    return Path(folder), import_module("obp.ope.estimators")


def compared(logging, who):
    """Pairs of their value and ours: three from arrays, then two from the file itself."""
    folder, theirs = their_estimators()
    path = folder / "dataset" / "obd" / logging / who / f"{who}.csv"
    log = pl.read_csv(path, columns=["item_id", "position", "click", "propensity_score"])
    action, position, reward, chance = (column.to_numpy() for column in log)
    position, items, random = position - 1, action.max() + 1, np.random.default_rng(0)
    policy = random.dirichlet(np.ones(items), 3)  # positions × items
    predictions = random.random((len(log), items, 3)) / 100
    given = {"reward": reward, "action": action, "position": position, "pscore": chance}
    given["action_dist"] = np.tile(policy.T, (len(log), 1, 1))
    given["estimated_rewards_by_reg_model"] = predictions
    kinds = (
        "InverseProbabilityWeighting",
        "SelfNormalizedInverseProbabilityWeighting",
        "DoublyRobust",
    )
    expected = [getattr(theirs, kind)().estimate_policy_value(**given) for kind in kinds]

    own = predictions[np.arange(len(log)), :, position]
    arrays = policy_value(action, reward, chance, policy[position], own)
    cells = [(at + 1, item, p) for (at, item), p in np.ndenumerate(policy)]
    table = pl.DataFrame(cells, ["position", "item_id", "probability"], orient="row")
    (file,) = off_policy(path, [table], context="position").values.values()
    found = [one.value for one in (*arrays[:3], *file[:2])]
    return list(zip(expected + expected[:2], found, strict=True))


if __name__ == "__main__":
    for campaign in CAMPAIGNS:
        pairs = compared(*campaign)
        worst = max(abs(ours / theirs - 1) for theirs, ours in pairs)
        print(
            *campaign, *(f"{ours:.6f}" for _, ours in pairs[:3]), f"differ by at most {worst:.0e}"
        )

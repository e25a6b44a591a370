"""Simulated answers to the questionnaire that comes with b2p, with known effects."""

import numpy as np
import polars as pl

from b2p.experiments.survey import Questionnaire

SHIPPED = Questionnaire.read()
IDS = [statement.id for statement in SHIPPED.statements]
LABELS = dict(enumerate(SHIPPED.scale.labels, 1))
LOADINGS = dict(zip(IDS, [0.85, 0.8, 0.75, 0.7] * 3, strict=True))
# Every variable but the condition has a variance of 1, so these are standardised.
PLANTED = {
    ("varied vs control", "diversity"): 0.8,
    ("varied vs control", "novelty"): 0.0,
    ("varied vs control", "satisfaction"): 0.0,
    ("varied vs control", "plays"): 0.0,
    ("diversity", "satisfaction"): 0.5,
    ("novelty", "satisfaction"): -0.3,
    ("satisfaction", "plays"): 0.4,
}


def simulated(count=300, seed=0, blanks=0.0, rounded=True, effect=0.8):
    """`user_id`, `condition`, the statements and `plays`."""
    random = np.random.default_rng(seed)

    def with_noise(signal, variance):
        return signal + np.sqrt(1 - variance) * random.normal(size=count)

    treated = random.random(count) < 0.5
    traits = {"diversity": with_noise(effect * (treated - 0.5), effect**2 / 4)}
    traits["novelty"] = with_noise(0, 0)
    traits["satisfaction"] = with_noise(0.5 * traits["diversity"] - 0.3 * traits["novelty"], 0.34)
    columns = {"user_id": [f"p{at}" for at in range(count)]}
    columns["condition"] = np.where(treated, "varied", "control")
    for id, _, construct, reversed in SHIPPED.statements:
        leaning = with_noise(LOADINGS[id] * traits[construct], LOADINGS[id] ** 2)
        answer = 3 + (-1 if reversed else 1) * leaning * (1 if rounded else 0.3)
        answer = np.clip(answer.round() if rounded else answer, 1, 5)
        columns[id] = np.where(random.random(count) < blanks, np.nan, answer)
    columns["plays"] = (10 + 3 * with_noise(0.4 * traits["satisfaction"], 0.16)).round(2)
    frame = pl.DataFrame(columns).fill_nan(None)
    return frame.cast(dict.fromkeys(IDS, pl.Int64)) if rounded else frame


def labelled(frame):
    return frame.with_columns(pl.col(IDS).replace_strict(LABELS))


def defined(constructs, **more):
    """A questionnaire from each construct's statement ids. A minus sign reverses one."""
    written = {
        name: {
            id.lstrip("-"): {"text": f"Statement {id}", "reversed": id[0] == "-"}
            for id in ids.split()
        }
        for name, ids in constructs.items()
    }
    return Questionnaire.from_dict({"constructs": written, **more})

"""Files as a release stores them, from a simulated log, beside what that release read in them.

Write one for each new format, and keep every archive for good:

    python -m tests.released.samples tests/released/format-N.tar.xz
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl

import b2p
from tests.logs import random_log

USERS = ("u1", "u2", "u17", "newcomer", "never-seen")
# Beside each model's defaults, the settings that store another kind of scorer or table.
VARIED = {
    "sparse": ("ease", {"memory_gb": 4e-6, "kappa": 0.1}),
    "varied": ("auto", {"diversity": 0.2, "explore": 0.1}),
    "voted": ("trending", {"formula": "reddit"}),
    "by-stratum": ("2p", {"pairs": "stratum"}),
    "by-rating": ("item-knn", {"rank_by": "rating"}),
    "whole-context": ("association", {"context": "all"}),
}


def read_in(path):
    recommender = b2p.load(path)
    lists = recommender.recommend(USERS, k=5)
    predicted = recommender.predict([(user, "i3") for user in USERS])
    return {
        "model": recommender.model.name,
        "settings": recommender.model.settings(),
        "size": list(recommender.size),
        "marks": recommender.marks,
        "notes": list(recommender.notes),
        "item": json.loads(json.dumps(recommender.item("i3"), default=str)),
        "histories": [json.loads(recommender.history(user).write_json()) for user in USERS],
        "lists": lists["item_id"].to_list(),
        "numbers": [*lists["score"], *predicted["prediction"]],
    }


def served(folder):
    from tests.serving import Server

    return Server(folder / "served.b2p", "--survey", "--experiment", folder / "spring.toml")


def read_from(server):
    return {
        "users": [server.get(f"/v1/users/{user}") for user in (*USERS, "u5")],
        "item": server.get("/v1/items/premiere"),
    }


def _write_models(folder):
    events, items = random_log(0, users=60, items=40, events=500)
    text = [f"A story of {word} and {n % 4} others" for n, word in enumerate(items["title"])]
    items = items.with_columns(description=pl.Series(text))
    vectors = pl.Series(np.random.default_rng(0).normal(size=(len(items), 3)))
    data = b2p.Dataset.from_frame(events, items, horizon="2d")

    def save(name, model, data=data):
        recommender = b2p.fit(data, model)
        recommender.update({"user_id": "newcomer", "item_id": "i2", "rating": 4})
        recommender.marks["kept"] = [1, "two"]
        recommender.save(folder / f"{name}.b2p")

    for name in b2p.models.MODELS:
        save(name, name)
    for name, model in VARIED.items():
        save(name, b2p.models.create(*model))
    save("vectors", "content", b2p.Dataset.from_frame(events, items.with_columns(vector=vectors)))
    save("untimed", "auto", b2p.Dataset.from_frame(events.drop("timestamp"), items))
    with patch.multiple("b2p.models.auto.reach", _WIDE=8, _SPREAD=8, HEAD=8):
        save("wide", "auto")


def _write_database(folder):
    from tests.server.survey.visits import invited, visit

    (folder / "spring.toml").write_text('[variants.old]\n[variants.new]\nrules = {pin = ["i3"]}\n')
    shutil.copy(folder / "b2p.b2p", folder / "served.b2p")
    with served(folder) as server:
        server.call("PUT", "/v1/items/premiere", {"title": "Première", "genres": ["Drama"]})
        for user in ("u1", "u2", "u5", "newcomer"):
            listed = server.listed(user_id=user)
            server.post({"user_id": user, "item_id": listed[0], "rating": 3.5, "event_id": user})
        (token,) = invited(server, "u2")
        visit(server, "list", token).raise_for_status()
        visit(server, "answers", token, answers={"sat1": 4}).raise_for_status()
        server.call("DELETE", "/v1/users/u5")
        server.stop()
        found = read_from(server.start())
        server.stop()
    return found


def write(archive):
    with TemporaryDirectory() as name, tarfile.open(archive, "w:xz") as tar:
        folder = Path(name)
        _write_models(folder)
        found = {"models": {path.name: read_in(path) for path in sorted(folder.glob("*.b2p"))}}
        found["server"] = _write_database(folder)
        (folder / "found.json").write_text(json.dumps(found))
        for path in sorted(folder.glob("[!.]*")):
            tar.add(path, path.name)


if __name__ == "__main__":
    write(sys.argv[1])

"""The same questions, put through each way in. Ids come back as text, as CSV gives them."""

import csv
import io
import json
import shutil
from contextlib import redirect_stderr, redirect_stdout
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import b2p
from b2p.cli import run
from tests.serving import eventually


def command(*arguments):
    """The standard output and error of the command line, run in this process."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = run([*map(str, arguments)])
    if status:
        assert (status, err.getvalue().splitlines()[-1][:5]) == (2, "b2p: "), err.getvalue()
        raise b2p.InputError(err.getvalue().splitlines()[-1])
    return out.buffer.getvalue().decode(), err.getvalue()


class Driver:
    """A refusal is an `InputError`, whichever way it came."""

    def __init__(self, folder):
        self.folder, self.path = Path(folder), Path(folder) / "model.b2p"

    def listed(self, user=None, **request):
        return [item for item, _ in self.scored(user, **request)]


class Python(Driver):
    def fit(self, events, model="auto", items=None, **options):
        """It gives the notes."""
        self.recommender = b2p.fit(b2p.Dataset.read(events, items, **options), model)
        return "\n".join(self.recommender.notes)

    def load(self, path):
        self.recommender = b2p.load(path)

    def scored(self, user=None, history=None, **request):
        history = () if user is None and history is None else history
        frame = self.recommender.recommend(user, history=history, **request)
        return [(str(item), score) for item, score in frame.select("item_id", "score").rows()]

    def batch(self, users, k):
        frame = self.recommender.recommend(users, k).cast({"user_id": str, "item_id": str})
        return [frame.filter(user_id=str(user))["item_id"].to_list() for user in users]

    def predicted(self, pairs):
        return self.recommender.predict(pairs)["prediction"].to_list()

    def add(self, *events):
        self.recommender.update(list(events))

    def history(self, user):
        return _seen(self.recommender, user)


class CommandLine(Driver):
    def fit(self, events, model="auto", items=None, **options):
        flags = _flags({"items": items, "model": model, **options})
        return command("fit", events, *flags, "-o", self.path)[1]

    def load(self, path):
        shutil.copy(path, self.path)

    def scored(self, user=None, history=None, k=20, **rules):
        for name in rules.keys() & {"allow", "deny"}:
            rules[name] = self._file(name, [["item_id"], *zip(rules[name])])
        if user is None or history is not None:
            rules["history"] = _csv([history or ()]).strip()
        rules["genre"] = rules.pop("genres", None)
        rows = self._rows("recommend", self.path, "-k", k, *_flags({"user": user, **rules}))
        return [(row["item_id"], float(row["score"])) for row in rows]

    def batch(self, users, k):
        file = self._file("users", [["user_id"], *zip(users)])
        rows = self._rows("recommend", self.path, "--users", file, "-k", k)
        return [[row["item_id"] for row in rows if row["user_id"] == str(user)] for user in users]

    def predicted(self, pairs):
        file = self._file("pairs", [["user_id", "item_id"], *pairs])
        return [float(row["prediction"]) for row in self._rows("predict", self.path, file)]

    def add(self, *events):
        rows = [events[0], *(event.values() for event in events)]
        command("update", self.path, self._file("events", rows))

    def history(self, user):
        return _seen(b2p.load(self.path), user)  # No command shows it.

    def _file(self, name, rows):
        (path := self.folder / f"{name}.csv").write_bytes(_csv(rows).encode())
        return path

    def _rows(self, *arguments):
        return list(csv.DictReader(io.StringIO(command(*arguments)[0], newline="")))


class Json(CommandLine):
    """A server, which takes up what the command line fits."""

    def __init__(self, folder, server):
        super().__init__(folder)
        self.server = server

    def fit(self, *arguments, **options):
        notes = super().fit(*arguments, **options)
        self.load(self.path)
        return notes

    def load(self, path):
        def outcome():
            status = self.server.status
            return status["counts"]["swaps"], status["faults"].get("file")

        before = outcome()
        Path(shutil.copy(path, f"{self.server.model}.new")).replace(self.server.model)
        swaps, fault = eventually(lambda: (now := outcome()) != before and now)
        if swaps == before[0] and fault:
            raise b2p.InputError(fault)
        eventually(lambda: outcome() == (before[0] + 1, None))

    def scored(self, user=None, history=(), k=20, **rules):
        request = {"user_id": user, "history": history, "k": k, "rules": rules}
        return _entries(self._call("POST", "/v1/recommendations", request))

    def batch(self, users, k):
        body = [{"user_id": user, "k": k} for user in users]
        lists = self._call("POST", "/v1/recommendations", body)["lists"]
        return [[item for item, _ in _entries(listing)] for listing in lists]

    def predicted(self, pairs):
        body = [{"user_id": user, "item_id": item} for user, item in pairs]
        found = self._call("POST", "/v1/predictions", body)["predictions"]
        return [row["prediction"] for row in found]

    def add(self, *events):
        self._call("POST", "/v1/events", events)

    def history(self, user):
        rows = self._call("GET", f"/v1/users/{quote(str(user), safe='')}")["history"]
        times = [row["timestamp"] and datetime.fromisoformat(row["timestamp"]) for row in rows]
        return [(str(r["item_id"]), t, r["rating"]) for r, t in zip(rows, times, strict=True)]

    def _call(self, method, path, body=None, **query):
        content = None if body is None else json.dumps(body)
        response = self.server.http.request(method, path, content=content, params=query)
        if response.status_code in (400, 422):
            raise b2p.InputError(response.json()["error"])
        assert response.is_success, (response.text, self.server.log)
        return response.json()


class Query(Json):
    """The same server, asked in the URL as an HTTP library writes one."""

    def scored(self, user=None, **request):
        query = {name: "" if value == [] else value for name, value in request.items()}
        query |= {} if user is None else {"user_id": user}
        return _entries(self._call("GET", "/v1/recommendations", **query))


def _entries(listing):
    return [(str(entry["item_id"]), entry["score"]) for entry in listing["items"]]


def _seen(recommender, user):
    rows = recommender.history(user).select("item_id", "timestamp", "rating").rows()
    return [(str(item), *facts) for item, *facts in rows]


def _csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def _flags(options):
    return [
        f"--{name.replace('_', '-')}={one}"
        for name, value in options.items()
        for one in (value if isinstance(value, list) else [value])
        if one is not None
    ]

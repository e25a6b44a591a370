import inspect
import json
import re
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command

import b2p
from b2p import cli, experiments
from b2p.experiments import survey
from b2p.server.app import OPERATIONS
from benchmarks.even.__main__ import main
from benchmarks.even.cases import CASES
from benchmarks.even.gaps import gaps
from benchmarks.even.shapes import SHAPES

COVERED = {case.covers for case in CASES.values()}
DOCS = "".join(page.read_text("utf-8") for page in Path(__file__).parents[2].glob("docs/*.md"))


def commands(group, name="b2p"):
    for word, command in group.commands.items():
        whole = f"{name} {word}"
        yield from commands(command, whole) if hasattr(command, "commands") else [whole]


def entry_points(module, prefix):
    """Its functions, a recommender's methods, and those of other classes that the docs call."""
    for name in module.__all__:
        if inspect.isfunction(member := getattr(module, name)):
            yield prefix + name
        elif inspect.isclass(member) and not hasattr(member, "to_html"):  # Commands time reports.
            for method in vars(member):
                called = re.search(rf"\b({name}(\.read\(.*\))?|data)\.{method}\b", DOCS)
                public = called or name.endswith("Recommender")
                if public and method[0] != "_" and inspect.isroutine(getattr(member, method)):
                    yield f"{name}.{method}"


def test_every_command_has_a_case():
    found = set(commands(get_command(cli.app)))
    assert "b2p survey invite" in found
    assert found - COVERED == set()


def test_every_route_has_a_case():
    assert {f"{one.method} {one.path}" for one in OPERATIONS} - COVERED == set()


def test_every_function_and_method_has_a_case():
    modules = {"": b2p, "experiments.": experiments, "survey.": survey}
    if find_spec("pyspark"):
        modules["spark."] = pytest.importorskip("b2p.spark")
    found = {name for prefix, module in modules.items() for name in entry_points(module, prefix)}
    assert {"fit", "Recommender.update", "Dataset.read", "Experiment.assign"} <= found
    assert found - COVERED == set()


def test_the_shapes_are_as_awkward_as_they_say():
    def frames(name):
        return SHAPES[name].frames(10_000)

    assert frames("uuid")[0]["item_id"].str.len_chars().min() == 36
    assert frames("heavy-user")[0]["user_id"].unique_counts().max() == 1000
    hit = frames("hit")[0]
    users = pl.col("user_id").n_unique()
    assert hit.group_by("item_id").agg(users)["user_id"].max() == hit.select(users).item()
    assert frames("genres")[1]["genres"].explode().n_unique() > 10_000
    times = frames("decade")[0]["timestamp"]
    assert 3500 < (times.max() - times.min()).days < 3700


def test_gaps_allow_for_what_the_job_needs():
    def result(case, shape, size, seconds, added=0):
        cell = {"case": case, "shape": shape, "size": size, "history": 0}
        return cell | {"seconds": seconds, "added_bytes": added}

    request, lists = "Recommender.recommend_for [ease]", "Recommender.recommend [ease]"
    results = [
        result("fit [ease]", "plain", "usual", 1),
        result("fit [ease]", "plain", "large", 30),
        result("fit [ease]", "hit", "large", 30, added=6e8),
        result(request, "plain", "usual", 0.01),
        result(request, "plain", "large", 0.1),
        result(lists, "plain", "usual", 1),
        result(lists, "k-1000", "usual", 25),
    ]
    found = [(g.result["case"], g.cost, round(g.ratio, 2)) for g in gaps(results, "seconds")]
    assert found == [
        (request, "seconds", 10),
        ("fit [ease]", "seconds", 3),
        ("fit [ease]", "added_bytes", 2),
        (lists, "seconds", 0.5),
    ]


def run(folder, *arguments):
    status = main([*arguments, "--size", "small", "--results", str(file := folder / "even.jsonl")])
    return status, [json.loads(line) for line in file.read_text().splitlines()]


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="the benchmark needs Linux")
class TestRun:
    def test_it_times_and_rewrites_only_the_marked_part_of_a_page(self, tmp_path, capsys):
        (page := tmp_path / "page.md").write_text("a\n<!-- even -->\nold\n<!-- /even -->\nz\n")
        shapes = "--shape", "plain", "untimed"
        status, (plain, untimed) = run(tmp_path, "fit [trending]", *shapes, "--page", str(page))
        assert status == 0
        assert min(plain["seconds"], plain["cpu_seconds"], plain["peak_bytes"]) > 0
        assert "needs a time column" in untimed["refused"]
        assert re.fullmatch(r"a\n<!-- even -->\n\n1 timings .*-->\nz\n", page.read_text(), re.S)

    @pytest.mark.parametrize("cap", [("--gb", "0.001"), ("--seconds", "0")])
    def test_a_cap_ends_a_case_and_the_next_still_runs(self, tmp_path, capsys, cap):
        status, results = run(tmp_path, "fit [trending]", "fit [bias]", "--shape", "plain", *cap)
        assert status == 1
        assert [result["error"][:4] for result in results] == ["over", "over"]
        assert "fit [bias], plain, small: over" in capsys.readouterr().out

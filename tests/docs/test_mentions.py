"""Code within sentences and tables is too partial to run, but what it names must exist."""

import pkgutil
import re
import shlex

import pytest
import typer.main

from b2p import cli
from b2p.cli.evaluate import models_named
from b2p.evaluation.measures import parse_metrics
from b2p.models import MODELS
from b2p.recommender import Recommender
from tests.docs import stand_ins
from tests.docs.pages import PAGES, ROOT, Page

OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
B2P = typer.main.get_command(cli.app)


def options_of(command):
    own = {name for option in command.params for name in option.opts + option.secondary_opts}
    return own.union({"--help"}, *map(options_of, getattr(command, "commands", {}).values()))


def check(span):
    if span.startswith("b2p "):
        command, words = B2P, span.split()[1:]
        while hasattr(command, "commands") and words and words[0][0].islower():
            command = command.commands[words.pop(0)]
        assert {*OPTION.findall(" ".join(words))} <= options_of(command)
    elif span.startswith("pip "):
        stand_ins.pip(shlex.split(span)[1:])
    elif re.match(r"python (-m )?benchmarks", span):
        stand_ins.python(["1" if word == "N" else word for word in shlex.split(span)[1:]])
    elif span.startswith("--"):
        scripts = "".join(path.read_text("utf-8") for path in ROOT.glob("benchmarks/*/*.py"))
        assert {*OPTION.findall(span)} <= options_of(B2P) | {*re.findall(r'"(--\S+)"', scripts)}
    elif name := re.match(r"b2p(\.[A-Za-z_]+)+(?=\(|$)", span):
        if name[0] != "b2p.scale":  # The setting of a model, in `b2p study --set`.
            pkgutil.resolve_name(name[0])
    elif name := re.match(r"[Rr]ecommender\.(\w+)", span):
        assert hasattr(Recommender, name[1])
    elif span.partition(":")[0] in MODELS:
        models_named([span], {})
    elif re.match(r"(map|ndcg|precision|recall|auc|coverage):", span):
        parse_metrics([span])
    elif re.fullmatch(r"[\w/]+\.py", span):
        assert any(any((ROOT / top).rglob(span)) for top in ("src", "tests", "benchmarks")) or (
            (ROOT / span).exists()
        )


@pytest.mark.parametrize("name", PAGES)
def test_commands_options_names_and_files_exist(name):
    if name == "spark":
        pytest.importorskip("pyspark", reason="needs b2p[spark]")
    wrong = {}
    for span in Page(PAGES[name]).spans:
        try:
            check(span)
        except (Exception, SystemExit) as error:
            wrong[span] = error
    assert not wrong


@pytest.mark.parametrize(
    "span",
    [
        *("b2p fitt", "b2p serve --horizon 1h", "--horizn", "b2p.models.EAZE", "ease:l3=1"),
        *("recommender.recomend()", "map:capless", "kernels/topk.py", "pip install .[sparc]"),
    ],
)
def test_a_wrong_mention_is_caught(span):
    with pytest.raises(Exception):  # noqa: B017, PT011
        check(span)

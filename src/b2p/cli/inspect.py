"""b2p inspect and b2p models"""

from typing import Annotated

from typer import Argument, Option

import b2p
from b2p.cli.options import AsJson, Log
from b2p.cli.output import print_json, print_table
from b2p.errors import InputError


def inspect(log: Log, as_json: AsJson = False) -> None:
    """Say how large and how cold a log is, or what a model file holds."""
    from b2p.recommender.container import is_container

    first, *others = log.events
    about: dict[str, object] = {}
    if not others and (first.endswith(".b2p") or is_container(first)):
        recommender = b2p.load(first)
        model, summary = recommender.model, recommender.summary()
        about = {"model": model.name, "settings": model.settings()}
        settings = " ".join(f"{k}={v}" for k, v in model.settings().items() if v is not None)
        text = f"Model    {model.name}  {settings}".rstrip() + f"\n{summary}"
    else:
        summary = log.read().summary()
        text = str(summary)
    if as_json:
        print_json(about | vars(summary))
    else:
        print(text)


def models(
    name: Annotated[str | None, Argument(help="Show this one's settings.")] = None,
    markdown: Annotated[bool, Option("--markdown", help="Print the whole reference.")] = False,
) -> None:
    """List the models, or one model's formula and settings."""
    from b2p.models import MODELS, create, reference

    if markdown and name is not None:
        raise InputError("--markdown prints every model; leave out the name")
    if markdown:
        print(reference.markdown())
    elif name is None:
        rows = [(name, reference.formula_of(MODELS[name])) for name in sorted(MODELS)]
        print_table(["model", "formula"], rows)
    else:
        print(reference.plain_text(type(create(name))))

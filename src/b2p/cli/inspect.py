"""b2p inspect and b2p models"""

import textwrap
from inspect import cleandoc
from typing import Annotated

from typer import Argument

import b2p
from b2p.cli.options import AsJson, Log
from b2p.cli.output import print_json, print_table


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


def models(name: Annotated[str | None, Argument(help="Show this one's settings.")] = None) -> None:
    """List the models, or one model's formula and settings."""
    if name is None:
        rows = [(name, cleandoc(cls.__doc__ or "")) for name, cls in b2p.models.MODELS.items()]
        print_table(
            ["model", "formula"], [(name, doc.splitlines()[0]) for name, doc in sorted(rows)]
        )
        return
    model = b2p.models.create(name)
    print(cleandoc(model.__doc__ or ""))
    for field, declared in model.declared():
        print(f"\n{field.name} = {model.settings()[field.name]}")
        print(textwrap.fill(declared.help, 96, initial_indent="    ", subsequent_indent="    "))

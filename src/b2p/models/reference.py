"""What the declarations say of each model, for the terminal and for docs/reference.md."""

import textwrap
from inspect import cleandoc
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from b2p.models.model import MODELS, Model
from b2p.models.settings import UNBOUNDED, Range, Setting, Span

_WIDTH = 96
_PREFACE = """# Model reference

`b2p models --markdown` writes this page from the models' declarations, and `b2p models NAME` prints
one entry. [Choosing a model](models.md) says which to use.

X is the binary users × items matrix, x_u and x_i a row and a column of it, U_i the users of item i,
I_u the items of user u, and r a rating. A step is one `--horizon` long, and T−1 is the last one.
Give a setting as `--set KEY=VALUE` or as a keyword of the class in `b2p.models`. `b2p tune`
searches the range under "Tuned over".
"""


class Entry(NamedTuple):
    """One setting, in words."""

    name: str
    default: str
    values: str
    tuned: str
    help: str


def formula_of(model: type[Model]) -> str:
    return _paragraphs(model)[0]


def entries_of(model: type[Model]) -> list[Entry]:
    return [
        Entry(
            field.name,
            _typed(field.default),
            _values(field.type, declared),
            _tuned(declared),
            declared.help,
        )
        for field, declared in model.declared()
    ]


def plain_text(model: type[Model]) -> str:
    parts = _paragraphs(model)
    for name, default, values, tuned, help in entries_of(model):
        lines = [help, f"Takes {values}." + (f" Tuned over {tuned}." if tuned else "")]
        wrapped = "\n".join(textwrap.fill(line, _WIDTH - 4) for line in lines)
        parts += [f"{name} = {default}\n{textwrap.indent(wrapped, '    ')}"]
    return "\n\n".join(parts)


def markdown() -> str:
    names = sorted(MODELS)
    parts = [_PREFACE.rstrip(), " · ".join(f"[{name}](#{name})" for name in names)]
    for name in names:
        formula, *others = _paragraphs(model := MODELS[name])
        parts += [f"## {name}", _fenced(formula)]
        parts += [_fenced(text) if text.startswith(" ") else _escaped(text) for text in others]
        parts += [f"In Python, `{model.__name__}`."]
        rows = [
            f"| `{entry.name}` | `{entry.default}` | {' | '.join(map(_escaped, entry[2:]))} |"
            for entry in entries_of(model)
        ]
        header = ["| Setting | Default | Takes | Tuned over | Meaning |", "|---" * 5 + "|"]
        parts += ["\n".join(header + rows)] if rows else []
    return "\n\n".join(parts)


def _paragraphs(model: type[Model]) -> list[str]:
    return cleandoc(model.__doc__ or model.name).split("\n\n")


def _fenced(formula: str) -> str:
    return f"```\n{textwrap.dedent(formula)}\n```"


def _escaped(text: str) -> str:
    return text.replace("|", r"\|").replace("*", r"\*")


def _typed(value: object) -> str:
    """As it is written after `--set KEY=`."""
    if isinstance(value, Model):
        return value.name
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return str(value) or '""'


def _values(kind: Any, declared: Setting) -> str:
    if get_origin(kind) is Literal:
        return ", ".join(map(str, get_args(kind)))
    if get_origin(kind) in (Union, UnionType):
        parts = [_values(part, declared) for part in get_args(kind)]
        if kind in (Span, Span | None):
            parts[1] = "a time"
        return ", or ".join(parts)
    bounds = declared.bounds if declared.at_most < UNBOUNDED else f"from {declared.at_least:g}"
    return {
        bool: "true, false",
        int: f"a whole number {bounds}",
        float: f"a number {bounds}",
        tuple: f"numbers {bounds}",
        str: "text",
        NoneType: "none",
        Model: "a model",
    }[get_origin(kind) or kind]


def _tuned(declared: Setting) -> str:
    if isinstance(tune := declared.tune, Range):
        return f"{tune.low:g} to {tune.high:g}" + (", log scale" if tune.log else "")
    return ", ".join(map(_typed, tune or ()))

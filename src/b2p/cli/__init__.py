"""The command line: it parses, calls and prints.

Commands import what they need when they run, so that `--help` is instant.
"""

import gc
import logging
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import b2p
from b2p.cli import (
    demo,
    evaluate,
    experiment,
    fit,
    forget,
    inspect,
    predict,
    recommend,
    replay,
    serve,
    simulate,
    study,
    survey,
    tune,
    update,
)
from b2p.cli.options import expanded
from b2p.errors import InputError
from b2p.text import Notes

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    demo.demo,
    inspect.inspect,
    fit.fit,
    update.update,
    recommend.recommend,
    recommend.similar,
    predict.predict,
    serve.serve,
    forget.forget,
    evaluate.evaluate,
    replay.replay,
    tune.tune,
    study.study,
    inspect.models,
    simulate.simulate,
):
    app.command()(expanded(command))
app.add_typer(experiment.app, name="experiment")
app.add_typer(survey.app, name="survey")


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A recommender for services where most visitors are new or nearly new."""
    if version or not context.invoked_subcommand:
        typer.echo(f"b2p {b2p.__version__}" if version else context.get_help())
        raise typer.Exit


def run(arguments: Sequence[str]) -> int:
    """Run one command and give its exit status."""
    log, notes = logging.getLogger("b2p"), Notes()
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        status = int(app(list(arguments), prog_name="b2p", standalone_mode=False) or 0)
        sys.stdout.flush()
        return status
    except (InputError, typer.TyperException) as error:
        message = error.format_message() if isinstance(error, typer.TyperException) else error
        log.error("b2p: %s", message)
        return 2
    except UnicodeEncodeError as error:  # An argument's stray bytes, or a terminal's narrow code.
        log.error("b2p: %r cannot be written as %s", error.object[:40], error.encoding)
        return 2
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            log.error("b2p: %s", error)
        # What is left in the buffer would fail again on the way out.
        sys.stdout = None
        return 1
    except MemoryError as error:
        log.error("b2p: out of memory. %s", error)
        return 1
    finally:
        log.removeHandler(notes)


def main() -> NoReturn:
    status = run(sys.argv[1:])
    gc.freeze()  # Collecting numba's many objects on the way out would take a tenth of a second.
    sys.exit(status)

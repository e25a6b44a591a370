"""b2p survey"""

import logging
import re
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from b2p.cli.arguments import ids_given, log_for_model
from b2p.cli.options import (
    AsJson,
    Database,
    Encoding,
    ModelFile,
    Reading,
    Report,
    Separator,
    Sheet,
    TableFile,
    UserIds,
    UsersFile,
    expanded,
)
from b2p.cli.output import Output, check_outputs, present
from b2p.errors import InputError, check_whole

app = typer.Typer(help="Define and analyse user studies.", no_args_is_help=True)

QuestionnaireFile = Annotated[
    str | None,
    Option(
        "--questionnaire",
        "--survey",
        metavar="FILE",
        help="Constructs, statements and paths, in TOML. By default, the server's or b2p's own.",
    ),
]
Window = Annotated[
    str | None,
    Option(metavar="7d", help="In a server's log, how long after the answers behaviour counts."),
]


@app.command()
def template(
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="By default, print it.")
    ] = None,
) -> None:
    """Give a copy of b2p's questionnaire on satisfaction, diversity and novelty, to edit."""
    from b2p.data.writing import check_writable, replacing
    from b2p.experiments.survey.questionnaire import shipped_file

    text = Path(shipped_file()).read_bytes()
    if output is None:
        sys.stdout.buffer.write(text)
    elif check_writable(output).exists():
        raise InputError(f"{output} exists, and may hold your edits; choose another name")
    else:
        with replacing(output) as file:
            file.write(text)
        logging.getLogger("b2p").info("Wrote the questionnaire to %s.", output)


@app.command()
@expanded
def invite(
    model: ModelFile,
    reading: Reading,
    users: UserIds = None,
    listed: UsersFile = None,
    guests: Annotated[
        int | None, Option(metavar="N", help="Also one link that this many strangers can share.")
    ] = None,
    url: Annotated[
        str, Option(metavar="ADDRESS", help="Where participants reach the server.")
    ] = "http://127.0.0.1:8000",
    lasting: Annotated[str, Option(metavar="30d", help="How long the links work.")] = "30d",
    db: Database = None,
    output: TableFile = None,
) -> None:
    """Make links to the questionnaire of `b2p serve --survey`. Each is its holder's only key."""
    import polars as pl

    from b2p.data.durations import parse_duration
    from b2p.data.writing import write_csv, write_table
    from b2p.recommender.container import is_container
    from b2p.server.erasure import log_of
    from b2p.store import beside, open_store

    ids = ids_given(users, listed, reading)
    if not ids and guests is None:
        raise InputError("give users' ids, --users FILE or --guests N")
    if not all(id_ and id_.isprintable() for id_ in ids):
        raise InputError("a user id is blank, or is not valid text")
    if guests is not None:
        check_whole(guests, "--guests", 1, 10**6)
    if not re.fullmatch(r"https?://[^\s#?]+", url):
        raise InputError(f"--url takes an address such as https://example.com, not {url!r}")
    span, model = parse_duration(lasting, "--lasting"), model.expanduser()
    if not is_container(model):  # A misspelt name would get a new log, and links to nowhere.
        raise InputError(f"{model} is not a model file")
    location = db or log_of(model) or beside(model)
    check_outputs(None, output, listed, location)
    with open_store(location) as store:
        tokens = store.surveys.invite(ids, span)
        tokens += [store.surveys.share(guests, span)] if guests else []
    page = url.rstrip("/").removesuffix("/survey") + "/survey"
    holders = pl.Series([*ids, None][: len(tokens)], dtype=pl.String)
    links = pl.DataFrame({"user_id": holders, "link": [f"{page}#{token}" for token in tokens]})
    if output:
        write_table(links, output)
    else:  # Not as a table, which would fold the links and leave some out.
        write_csv(iter([links]), sys.stdout.buffer)


@app.command()
def export(
    source: Annotated[
        str, Argument(metavar="LOG", help="A server's database, or the model that it serves.")
    ],
    questionnaire: QuestionnaireFile = None,
    window: Window = None,
    output: TableFile = None,
) -> None:
    """Give the answers that a server collected, as they were given, for another tool."""
    from b2p.experiments.survey import Questionnaire
    from b2p.experiments.survey.collected import read_collected

    location = log_for_model(source)
    check_outputs(None, output, location, questionnaire)
    given = Questionnaire.read(questionnaire) if questionnaire else None
    _, answers = read_collected(location, given, (), window)
    Output(output).write(iter([answers.frame]))
    for note in answers.notes:
        logging.getLogger("b2p").info(note)


@app.command()
def analyze(
    answers: Annotated[
        list[str],
        Argument(
            metavar="ANSWERS...",
            help="A survey tool's export, with a row for each participant; or a server's database, "
            "or the model that it serves.",
        ),
    ],
    questionnaire: QuestionnaireFile = None,
    condition_col: Annotated[
        str | None, Option(metavar="NAME", help="The column of conditions.")
    ] = None,
    control: Annotated[
        str | None, Option(metavar="NAME", help="The condition that the others are set against.")
    ] = None,
    behaviour: Annotated[
        list[str] | None,
        Option(
            "--behaviour",
            "--behavior",
            metavar="COLUMN",
            help="Something that participants did, as numbers or yes and no. Repeat it for more.",
        ),
    ] = None,
    window: Window = None,
    factors: Annotated[
        int | None, Option(metavar="N", help="To explore. By default, one for each construct.")
    ] = None,
    scores: Annotated[
        Path | None, Option(metavar="FILE", help="Write each participant's construct scores.")
    ] = None,
    report: Report = None,
    as_json: AsJson = False,
    user_col: Annotated[
        str | None, Option(metavar="NAME", help="The column of participants' ids.")
    ] = None,
    sep: Separator = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Give reliability, factors, construct scores and the paths from condition to behaviour."""
    from b2p.data.writing import write_table
    from b2p.experiments.survey import analyze_survey

    sources = [*map(log_for_model, answers)]
    check_outputs(report, scores, *answers, *sources, questionnaire)
    result = analyze_survey(
        sources,
        questionnaire,
        behaviour=behaviour or (),
        window=window,
        control=control,
        factors=factors,
        user_col=user_col,
        condition_col=condition_col,
        sep=sep,
        encoding=encoding,
        sheet=sheet,
    )
    present(result, as_json, report)
    if scores:
        write_table(result.scores(), scores)
        logging.getLogger("b2p").info("Wrote the scores to %s.", scores)

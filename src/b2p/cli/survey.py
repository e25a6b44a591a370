"""b2p survey"""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from b2p.cli.evaluate import check_outputs
from b2p.cli.options import AsJson, Report
from b2p.cli.output import present
from b2p.errors import InputError

app = typer.Typer(help="Define and analyse user studies.", no_args_is_help=True)

QuestionnaireFile = Annotated[
    str | None,
    Option(
        "--questionnaire",
        "--survey",
        metavar="FILE",
        help="Constructs, statements and paths, in TOML. By default, b2p's own.",
    ),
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
def analyze(
    answers: Annotated[
        list[str],
        Argument(metavar="ANSWERS...", help="A survey tool's export: a row for each participant."),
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
    sep: Annotated[str | None, Option(metavar="TEXT", help="What separates columns.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as cp1252.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None,
) -> None:
    """Give reliability, factors, construct scores and the paths from condition to behaviour."""
    from b2p.data.writing import write_table
    from b2p.experiments.survey import analyze_survey

    check_outputs(report, scores, *answers, questionnaire)
    result = analyze_survey(
        answers,
        questionnaire,
        behaviour=behaviour or (),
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

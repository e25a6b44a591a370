"""What every fit does, wherever its log is held."""

import logging
from collections.abc import Callable

from b2p import models
from b2p.data.dataset import Dataset
from b2p.data.summary import remarks
from b2p.errors import InputError
from b2p.ranking.scorer import Scorer
from b2p.recommender.model_file import Fitted


def model_of(model: models.Model | str | None) -> models.Model:
    if isinstance(model, type):
        raise InputError(f"pass {model.__name__}(), with the parentheses")
    return model if isinstance(model, models.Model) else models.create(model or models.DEFAULT)


def check_dataset(data: object, taker: str) -> None:
    if not isinstance(data, Dataset):
        raise InputError(f"{taker} takes a Dataset: make one with b2p.Dataset.read or .from_frame")


def fitted_by(train: Callable[[], Scorer], data: Dataset, model: models.Model) -> Fitted:
    """It says how the log was read before it trains, and how that went afterwards."""
    read = said(remarks(data.state, data.notes, data.chose_horizon))
    scorer = train()
    said(scorer.notes)
    return Fitted(model, scorer, data.state, read)


def said(notes: tuple[str, ...]) -> tuple[str, ...]:
    for note in notes:
        logging.getLogger("b2p").info(note)
    return notes

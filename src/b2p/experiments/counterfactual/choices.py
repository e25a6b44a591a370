"""Logged choices, and policies to try on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from b2p.data.reading import ReadOptions, Source
from b2p.data.reading.cells import as_text, refuse_any
from b2p.data.reading.numbers import parse_numbers
from b2p.errors import InputError
from b2p.experiments import columns
from b2p.experiments.counterfactual.estimators import PolicyValue, cell_means, folds_of
from b2p.kernels.arrays import Doubles, Indices, Longs

_MOST_CELLS = 10**7


@dataclass(frozen=True)
class Choices:
    """A policy is contexts × actions, and its rows add up to 1."""

    names: Sequence[str]  # of the actions
    situations: pl.DataFrame  # each context's values, as text
    actions: np.ndarray
    contexts: np.ndarray
    rewards: Doubles
    probabilities: Doubles
    users: Indices | None

    @classmethod
    def of(cls, frame: pl.DataFrame, context: Mapping[str, pl.Series]) -> "Choices":
        """From `action, reward, probability` and perhaps `user`."""
        labels = as_text(frame["action"])
        names = labels.unique().sort().to_list()
        values = pl.DataFrame({name: _category(c) for name, c in context.items()})
        contexts = np.zeros(frame.height, np.int64)
        if context:
            contexts = values.to_struct().rank("dense").to_numpy().astype(np.int64) - 1
            values = values[np.unique(contexts, return_index=True)[1]]
        if max(values.height, 1) * len(names) > _MOST_CELLS:
            raise InputError(
                f"{values.height:,} contexts × {len(names):,} actions is over {_MOST_CELLS:,}; "
                "use coarser --context columns"
            )
        users = None
        if "user" in frame and not frame["user"].null_count():
            users = frame["user"].rank("dense").to_numpy().astype(np.int32) - 1
        actions = labels.cast(pl.Enum(names)).to_physical().to_numpy()
        rewards, chances = (frame[n].cast(pl.Float64).to_numpy() for n in ("reward", "probability"))
        return cls(names, values, actions, contexts, rewards, chances, users)

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.situations.height, 1), len(self.names)

    def value(self, policy: Doubles) -> PolicyValue:
        folds, model = self._model
        policy = np.broadcast_to(policy, self.shape)
        return PolicyValue.of(
            self.rewards,
            policy[self.contexts, self.actions] / self.probabilities,
            model[folds, self.contexts, self.actions],
            (model * policy).sum(axis=2)[folds, self.contexts],
            self.users,
        )

    def mixture(self, shares: Mapping[str, float]) -> Doubles:
        """The policy that ignores the context."""
        policy = np.zeros(len(self.names))
        policy[self._positions(list(shares))] = list(shares.values())
        _check_total(policy[None], "the policy")
        return policy

    def read_policy(self, source: Source, action_col: str | None, options: ReadOptions) -> Doubles:
        """A row for each action and context. A context column that it lacks makes no difference."""
        parts = []
        for table in columns.tables_of(source, options, action_col, *self.situations.columns):
            own = action_col and columns.column_named(table, action_col)
            roles = {"action": own, "probability": None}
            found = columns.role_columns(table, roles, ["action"], {})
            found.pop("user", None)
            for at, name in enumerate(self.situations.columns):
                if column := columns.column_named(table, name):
                    found[f"context {at}"] = column
            parts.append((table, found))
        rows = columns.stacked(parts)
        chances = rows.parse("probability", _chances) if "probability" in rows.frame else 1.0
        keys = [name for name in rows.frame.columns if name.startswith("context ")]
        given = pl.DataFrame(
            {key: _category(rows.frame[key]) for key in keys}
            | {"action": pl.Series(self._positions(as_text(rows.frame["action"]).to_list()))}
        ).with_columns(chance=chances)
        known = {f"context {at}": column for at, column in enumerate(self.situations)}
        situations = pl.DataFrame(known | {"at": np.arange(self.shape[0])})
        cells = situations.join(given, on=keys) if keys else situations.join(given, how="cross")
        policy = np.zeros(self.shape)
        np.add.at(
            policy, (cells["at"].to_numpy(), cells["action"].to_numpy()), cells["chance"].to_numpy()
        )
        _check_total(policy, rows.name, self.situations if keys else None)
        policy /= policy.sum(axis=1, keepdims=True)
        return policy

    @cached_property
    def _model(self) -> tuple[Longs, Doubles]:
        folds = folds_of(np.arange(len(self.rewards)) if self.users is None else self.users)
        return folds, cell_means(self.rewards, self.contexts, self.actions, folds, self.shape)

    def _positions(self, names: Sequence[str]) -> list[int]:
        places = {name: at for at, name in enumerate(self.names)}
        for name in names:
            if name not in places:
                raise InputError(
                    f"the log never chose {name!r}, so it cannot say what that would earn; "
                    f"it has {', '.join(map(repr, self.names[:5]))}{', …' * (len(places) > 5)}"
                )
        return [places[name] for name in names]


def read_choices(
    source: Source, roles: Mapping[str, str | None], context: Sequence[str], options: ReadOptions
) -> Choices:
    parts = []
    for table in columns.tables_of(source, options, *roles.values(), *context):
        found = columns.role_columns(table, roles, list(roles), options)
        for at, name in enumerate(context):
            found[f"context {at}"] = columns.required(table, name, "--context")
        parts.append((table, found))
    rows = columns.stacked(parts)
    rows.parse("probability", columns.parse_probabilities)
    rows.parse("action", lambda column: _filled(as_text(column), "an action"))
    rows.parse_numbers("reward", lambda column: _filled(columns.parse_outcomes(column), "a reward"))
    return Choices.of(rows.frame, {n: rows.frame[f"context {at}"] for at, n in enumerate(context)})


def _category(column: pl.Series) -> pl.Series:
    return as_text(column).fill_null("").str.normalize("NFC")


def _filled(column: pl.Series, what: str) -> pl.Series:
    refuse_any(column.cast(pl.String).fill_null(""), column.is_null(), f"is not {what}")
    return column


def _chances(column: pl.Series) -> pl.Series:
    values = parse_numbers(column, "probability")
    refuse_any(column, ~values.is_between(0, 1).fill_null(False), "is not a probability")
    return values


def _check_total(policy: Doubles, name: str, situations: pl.DataFrame | None = None) -> None:
    totals = policy.sum(axis=1)
    if (policy < 0).any():
        raise InputError(f"{name} has a probability below 0")
    if len(wrong := np.flatnonzero(~(np.abs(totals - 1) < 0.005))):
        where = "" if situations is None else f" for {situations.row(int(wrong[0]), named=True)}"
        raise InputError(
            f"the probabilities of {name} add up to {totals[wrong[0]]:g}{where}, not to 1"
            + "; name each column that it depends on with --context" * bool(totals[wrong[0]] > 1.5)
        )

"""`off_policy`: from a log of choices to what other policies would have earned."""

import os
from collections.abc import Mapping, Sequence
from typing import Unpack, cast

from b2p.data.reading import ReadOptions, Source
from b2p.experiments.counterfactual.choices import Choices, read_choices
from b2p.experiments.counterfactual.result import OffPolicy
from b2p.experiments.design import MOST_VARIANTS, parse_shares
from b2p.experiments.sources import recorded_in
from b2p.kernels.arrays import Doubles
from b2p.metrics.estimates import mean_of

Policy = str | Mapping[str, float] | Source


def off_policy(
    source: Source,
    policies: Policy | Sequence[Policy] = (),
    *,
    name: str | None = None,
    action_col: str | None = None,
    reward_col: str | None = None,
    probability_col: str | None = None,
    context: Sequence[str] | str = (),
    **options: Unpack[ReadOptions],
) -> OffPolicy:
    """Estimate policies' mean rewards from a log with a row for each choice.

    In a server's database each user is a choice, with their `stratum` as its context.

    Args:
        policies: Each is "uniform", an action's name, shares as a dict or as "a=0.2,b=0.8", or a
            table of action, probability and context columns. By default, uniform and each action.
        name: Which of a database's experiments; by default, the last one served.
        context: Columns of categories that policies and the reward model may depend on.
    """
    roles = {"action": action_col, "reward": reward_col, "probability": probability_col}
    with recorded_in(source, name) as recording:
        if recording:
            from b2p.experiments.recorded.outcomes import choices_of

            choices = choices_of(recording, reward_col)
        else:
            columns = [context] if isinstance(context, str) else context
            choices = read_choices(source, roles, columns, options)
    if not isinstance(policies, list | tuple):
        policies = [cast(Policy, policies)]
    if not policies:
        few = choices.names if len(choices.names) <= MOST_VARIANTS else ()
        policies = ["uniform", *({name: 1.0} for name in few)]
    named = (_policy(choices, policy, at, action_col) for at, policy in enumerate(policies, 1))
    values = {name: choices.value(policy) for name, policy in named}
    return OffPolicy(values, mean_of(choices.rewards, choices.users), len(choices.rewards))


def _policy(
    choices: Choices, policy: Policy, number: int, action_col: str | None
) -> tuple[str, Doubles]:
    if isinstance(policy, str):
        if policy == "uniform":
            return policy, choices.mixture(dict.fromkeys(choices.names, 1 / len(choices.names)))
        is_file = os.path.lexists(policy) or policy.lower().endswith((".csv", ".parquet", ".xlsx"))
        if policy in choices.names or not (is_file or "=" in policy):
            policy = {policy: 1.0}
        elif not is_file:
            policy = parse_shares([policy], "--policy")
    if isinstance(policy, Mapping):
        shares = {str(name): share for name, share in policy.items()}
        label = ", ".join(f"{name}={share:.0%}" for name, share in shares.items())
        return f"always {min(shares)}" if len(shares) == 1 else label, choices.mixture(shares)
    name = os.fspath(policy) if isinstance(policy, str | os.PathLike) else f"policy {number}"
    return name, choices.read_policy(policy, action_col, {})

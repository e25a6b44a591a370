"""How many times a model file has counted each event. No list shows it, and a refit reads it."""

from collections import Counter

import b2p


def counts_in(model):
    """By (user, item)."""
    state = (model if isinstance(model, b2p.Recommender) else b2p.load(model))._state
    events, users, items = state.histories.as_events(), state.users.listed, state.items.listed
    return Counter((users[u], items[i]) for u, i in zip(events.users, events.items, strict=True))

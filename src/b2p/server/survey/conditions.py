"""Which recommender makes a participant's list."""

from b2p.data.ids import id_text
from b2p.recommender import Request
from b2p.server.service import Service
from b2p.store.surveys import Showing

ONLY_CONDITION = "default"


async def showing_for(
    service: Service, user: str, picks: list[str], length: int, *, guest: bool
) -> Showing:
    """From the participant's variant, if an experiment gives them one."""
    # A guest can have no events, so as an exposure their list would only dilute the experiment.
    listing = await service.listing(Request(user, tuple(picks), k=length), preview=guest)
    items = [id_text(entry.item_id) for entry in listing.items]
    if listing.variant is None or service.trial is None:
        return Showing(items, picks, ONLY_CONDITION, guest=guest)
    running = service.trial.experiment
    adaptive = running.bandit is not None
    return Showing(items, picks, listing.variant, running.name, running.control, adaptive, guest)

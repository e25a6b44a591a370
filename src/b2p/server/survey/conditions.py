"""Which recommender makes a participant's list."""

from b2p.data.ids import id_text
from b2p.recommender import Request
from b2p.server.service import Service
from b2p.store.surveys import Showing

ONLY_CONDITION = "default"


async def showing_for(
    service: Service, user: str, picks: list[str], length: int, *, guest: bool
) -> Showing:
    entries = await service.answer(Request(user, tuple(picks), k=length))
    return Showing(
        [id_text(entry.item_id) for entry in entries], picks, ONLY_CONDITION, guest=guest
    )

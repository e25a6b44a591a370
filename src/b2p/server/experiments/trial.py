"""An experiment in one worker: the few things that the rest of the server calls."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from b2p.data.durations import wall_clock
from b2p.data.ids import id_text
from b2p.experiments import Experiment
from b2p.experiments.recorded.recording import Recording
from b2p.recommender import Request
from b2p.server.checking import is_storable
from b2p.server.experiments.arms import arms_of
from b2p.server.experiments.learning import Learner
from b2p.server.experiments.recorder import Choice, Recorder, Ticket
from b2p.server.gathering import Gatherer
from b2p.server.messages import Listing
from b2p.server.served import ServedModel
from b2p.store.store import Store


class Trial:
    def __init__(
        self,
        experiment: Experiment,
        store: Store,
        own: ServedModel,
        load: Callable[[Path], ServedModel],
    ) -> None:
        self.experiment = experiment
        arms = arms_of(experiment, own, load)
        self.models = [*dict.fromkeys(arm.model for arm in arms if arm.model is not own)]
        self.recording = Recording.begin(store, experiment, own.recommender.present())
        self.recorder = Recorder(self.recording, own)
        self._learner = experiment.bandit and Learner(self.recording, experiment.bandit, arms, own)
        self._gatherer = Gatherer()
        shares = {name: repr(variant.share) for name, variant in experiment.variants.items()}
        self._choices = {arm.name: Choice(arm, shares[arm.name]) for arm in arms}

    def duties(self, schedules: bool) -> list[Coroutine[Any, Any, None]]:
        duties = [self.recorder.keep_writing()]
        if self._learner:
            duties.append(self._learner.keep_following())
            if schedules:
                duties.append(self._learner.keep_settling())
        return duties

    def ticket(self, user: object, enrol: bool = True) -> Ticket | None:
        """None for a user who is outside the experiment, and for all while it is not running."""
        if user is None or not self.experiment.running_at(now := wall_clock()):
            return None
        text = id_text(user)
        # The log takes no event of such an id, and could not erase it.
        if not is_storable(text):
            return None
        if (place := self.experiment.draw.place(text)) is None:
            return None
        if self._learner:
            return text, *self._learner.choice(text, place, enrol), now
        return text, self._choices[self.experiment.split.variant_at(place)], False, now

    async def listing(self, request: Request, ticket: Ticket, record: bool) -> Listing:
        arm = ticket[1].arm
        try:
            entries = await self._gatherer.ask(arm.model.recommender, arm.amended(request))
        except BaseException:
            if ticket[2] and record and self._learner:
                self._learner.release(ticket[0])
            raise
        if record:
            self.recorder.note(ticket, entries)
        return Listing(entries, arm.name)

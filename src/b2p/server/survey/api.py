"""Invitations, a participant's list, and their answers."""

import secrets
from collections.abc import Iterable
from importlib.resources import files

import msgspec
from starlette.responses import Response

from b2p.data.durations import DAY
from b2p.data.ids import id_text
from b2p.recommender import Request
from b2p.server.checking import each, stored_id
from b2p.server.limits import Refusal, invalid
from b2p.server.operations import operation
from b2p.server.service import Service
from b2p.server.survey.conditions import showing_for
from b2p.server.survey.messages import (
    MOST_PICKS,
    Inviting,
    Link,
    Links,
    Saved,
    Sheet,
    Shown,
    Submission,
    Visit,
    Wording,
)
from b2p.server.survey.study import Study

_CHOICES = 500
_FILES = {"survey.html": "text/html", "survey.css": "text/css", "survey.js": "text/javascript"}
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


@operation("GET", "/survey", None)
async def survey_page(service: Service) -> Response:
    return await survey_asset(service, "survey.html")


@operation("GET", "/survey/{name}", None)
async def survey_asset(service: Service, name: str) -> Response:
    _study(service)
    if name not in _FILES:
        raise Refusal(404, "there is no such file")
    content = (files("b2p.server.survey") / name).read_bytes()
    return Response(content, headers=_HEADERS, media_type=_FILES[name])


@operation("POST", "/v1/survey/invitations", "admin")
async def invite(service: Service, body: Inviting) -> Links:
    """Links to the questionnaire: one for each user, and one that guests share.

    A link shows its user's list and takes answers in their name, and does nothing else.
    """
    study, lasting = _study(service), round(body.days * DAY)
    users = each(lambda user: stored_id(user, "user_ids"), body.user_ids)
    tokens = await study.stored(lambda surveys: surveys.invite(users, lasting))
    links = [Link(user, f"/survey#{token}") for user, token in zip(users, tokens, strict=True)]
    if body.guests:
        shared = await study.stored(lambda surveys: surveys.share(body.guests, lasting))
        links.append(Link(None, f"/survey#{shared}"))
    return Links(links)


@operation("POST", "/v1/survey/list", None)
async def survey_list(service: Service, body: Visit) -> Sheet:
    """A participant's list and the statements. The first list that they get stays theirs.

    Someone with no history gets items to pick from, until they send `picks`, which may be empty.
    """
    study, token = _study(service), body.invitation
    name, wording = study.questionnaire.name, _wording(study)
    user, own = await study.stored(lambda surveys: surveys.visitor(token, name))
    if own is None:
        await service.journal.reach()
        known = user is not None and service.recommender.stratum(user) > 0
        if not known and body.picks is None:
            # From the server's own model, so that every condition starts from the same choice.
            (leading,) = service.recommender.answer([Request(k=_CHOICES, titles=True)])
            choices = [Shown(id_text(e.item_id), e.title or str(e.item_id), []) for e in leading]
            return Sheet(wording, token, choices, MOST_PICKS)
        picks = [] if known else list(dict.fromkeys(body.picks or ()))
        if not all(map(service.recommender.item, picks)):
            raise invalid("picks", "must be items of the catalogue")
        id = user or f"guest-{secrets.token_hex(8)}"
        length = study.questionnaire.list_length
        showing = await showing_for(service, id, picks, length, guest=user is None)
        token, own = await study.stored(lambda surveys: surveys.show(token, name, id, showing))
    return Sheet(wording, token, _shown(service, own.showing.items), 0, bool(own.submissions))


@operation("POST", "/v1/survey/answers", None)
async def survey_answers(service: Service, body: Submission) -> Saved:
    """A participant's answers. The reply comes once they are committed, and the last ones count."""
    study = _study(service)
    name, scale = study.questionnaire.name, study.questionnaire.scale
    if body.answers.keys() - {statement.id for statement in study.questionnaire.statements}:
        raise invalid("answers", "must be to this questionnaire's statements")
    if not all(answer in scale.points for answer in body.answers.values()):
        raise invalid("answers", f"must be from {scale.lowest} to {scale.highest}")
    await study.stored(lambda surveys: surveys.answer(body.invitation, name, body.answers))
    return Saved(len(body.answers))


def _study(service: Service) -> Study:
    if service.study is None:
        raise Refusal(404, "this server runs no study; start it with --survey")
    return service.study


def _wording(study: Study) -> Wording:
    own = study.questionnaire
    return Wording(
        own.title,
        own.introduction,
        own.thanks,
        own.language,
        msgspec.structs.asdict(own.words),
        list(zip(own.scale.points, own.scale.labels, strict=True)),
        [(statement.id, statement.text) for statement in own.interleaved],
    )


def _shown(service: Service, items: Iterable[str]) -> list[Shown]:
    records = ((item, service.recommender.item(item) or {}) for item in items)
    return [Shown(item, own.get("title") or item, own.get("genres") or []) for item, own in records]

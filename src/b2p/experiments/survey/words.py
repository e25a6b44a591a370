"""The participants' page's own words. A questionnaire's [words] table can replace any."""

import msgspec


class Words(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pick: str = "First, pick a few that you like"
    search: str = "Search"
    picked: str = "Picked"
    more: str = "Show more"
    proceed: str = "Show my list"
    list: str = "Your list"
    statements: str = "How far do you agree?"
    send: str = "Send"
    missing: str = "Not answered yet"
    unanswered: str = "Some statements have no answer yet."
    anyway: str = "Send as it is"
    again: str = "Answer again"
    failed: str = "That did not go through. Please try again."

"""What one request, and all requests together, may ask of a worker."""

BODY_BYTES = 4 * 2**20
OPEN_BODY_BYTES = 16 * 2**10  # where no key is needed
HEAD_BYTES = 64 * 2**10  # the request line and headers
EVENTS = 10_000  # in one request
ITEMS = 1_000  # changed in one request
BATCH = 1_000  # lists in one request
ENTRIES = 100_000  # in all of a batch's lists
PAIRS = 10_000
K = 1_000
OFFSET = 10_000
HISTORY = 1_000
RULE_ITEMS = 10_000  # in each rule
GENRES = 100  # and as many tags
ID_LENGTH = 256
TITLE_LENGTH = 1_000
DESCRIPTION_LENGTH = 20_000
VECTOR = 8_192
FUTURE_SECONDS = 600  # An event's time moves "now" for everyone, so a wrong clock must not get far.

# Past these the answer is 503.
REQUESTS_AT_ONCE = 1_024
CONNECTIONS = 8_192
BYTES_AT_ONCE = 64 * 2**20  # of requests under way; and as much again of answers not yet read
ENTRIES_AT_ONCE = 1_000_000  # of batches under way
WAITING_RECORDS = 100_000

ARRIVAL_SECONDS = 30  # for a request's head, and again for its body
COMMIT_SECONDS = 15
CATCH_UP_SECONDS = 1


class Refusal(Exception):
    """A request that is answered with this status, and one line that says why."""

    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.field = status, field

    def within(self, at: int) -> "Refusal":
        """The same, said of one member of a batch."""
        if self.field:
            return Refusal(self.status, f"[{at}].{self}", f"[{at}].{self.field}")
        return Refusal(self.status, f"[{at}]: {self}", f"[{at}]")


def invalid(field: str, fault: str) -> Refusal:
    return Refusal(422, f"{field} {fault}", field)


def overloaded(what: str) -> Refusal:
    return Refusal(503, f"overloaded: too many {what}; try again shortly")

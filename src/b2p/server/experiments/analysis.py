"""Print an experiment's analysis as JSON, or as a JSON text, why there is none."""

import os
import sys

import msgspec

from b2p.errors import InputError
from b2p.experiments import analyze

_NICE = 10


def main() -> None:
    """Its name is the argument. The log is in B2P_DB, where `ps` does not show its password."""
    if hasattr(os, "nice"):
        os.nice(_NICE)
    try:
        found: object = analyze(os.environ["B2P_DB"], name=sys.argv[1]).to_dict()
    except InputError as error:
        found = str(error)
    sys.stdout.buffer.write(msgspec.json.encode(found))


if __name__ == "__main__":
    main()

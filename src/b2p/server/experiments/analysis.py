"""Print an experiment's analysis as JSON, or as a JSON text, why there is none."""

import sys

import msgspec

from b2p.errors import InputError
from b2p.experiments import analyze
from b2p.server.processes import step_aside


def main() -> None:
    """Its name is the argument."""
    try:
        found: object = analyze(step_aside(), name=sys.argv[1]).to_dict()
    except InputError as error:
        found = str(error)
    sys.stdout.buffer.write(msgspec.json.encode(found))


if __name__ == "__main__":
    main()

"""The arguments of a benchmark that judges lists on consecutive windows of one log."""

import argparse
from pathlib import Path


def log_and_windows(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("log", type=Path)
    parser.add_argument("cutoff")
    parser.add_argument("horizon")
    parser.add_argument("--windows", type=int, default=3)
    return parser.parse_args()

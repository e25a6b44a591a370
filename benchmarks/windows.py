"""The arguments of a benchmark that judges lists on consecutive windows of one log."""

import argparse
from pathlib import Path


def windows_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("log", type=Path)
    parser.add_argument("cutoff")
    parser.add_argument("horizon")
    parser.add_argument("--windows", type=int, default=3)
    return parser

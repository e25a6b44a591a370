"""The logs and models that are served. Both are kept in the work folder for the next run."""

import argparse
from pathlib import Path

import b2p


def parser(description: str) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description)
    found.add_argument(
        "logs",
        nargs="*",
        default=["iplayer"],
        help="a preset of `b2p simulate`, or a folder with events.parquet and items.parquet",
    )
    found.add_argument("--work", type=Path, default=Path(__file__).parents[1] / ".work" / "serving")
    return found


def prepared(log: str, work: Path, name: str = "auto") -> tuple[Path, Path]:
    """The file of events, and a model fitted on it."""
    work.mkdir(parents=True, exist_ok=True)
    folder = Path(log) if Path(log).is_dir() else work / log
    events, items = folder / "events.parquet", folder / "items.parquet"
    if not events.exists():
        folder.mkdir(exist_ok=True)
        for frame, path in zip(b2p.simulate(log), (events, items), strict=True):
            frame.write_parquet(path)
    if not (model := work / f"{folder.name}-{name}.b2p").exists():
        b2p.fit(b2p.Dataset.read(events, items), name).save(model)
    return events, model

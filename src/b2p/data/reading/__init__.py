"""The one reader: files and data frames in, clean Polars frames out.

`sources` opens anything as tables, `columns` says which column plays which role, and `rows` stacks
those columns while remembering where each row came from. The readers are built on these three.
A file's bytes pass through `archives`, `decoding` and its format's module, as `files` decides.
"""

from b2p.data.reading.events import Events, read_events
from b2p.data.reading.items import read_items
from b2p.data.reading.lists import read_ids, read_lists, scan_lists
from b2p.data.reading.options import ReadOptions
from b2p.data.reading.pairs import read_pairs
from b2p.data.reading.rows import Note
from b2p.data.reading.sources import Source
from b2p.data.reading.times import parse_instant

__all__ = [
    "Events",
    "Note",
    "ReadOptions",
    "Source",
    "parse_instant",
    "read_events",
    "read_ids",
    "read_items",
    "read_lists",
    "read_pairs",
    "scan_lists",
]

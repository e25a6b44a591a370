"""Long work in a process of its own, so that lists do not wait for it."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Literal


async def run_module(
    module: str, argument: str | Path, db: str, heard: Literal["stdout", "stderr"]
) -> tuple[int, bytes]:
    """Its exit status, and what it wrote to the stream that is `heard`. Cancelling kills it.

    The log's location goes in B2P_DB, where `ps` does not show its password.
    """
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", module, argument),
        env={**os.environ, "B2P_DB": db},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE if heard == "stdout" else None,
        stderr=asyncio.subprocess.PIPE if heard == "stderr" else None,
    )
    try:
        out, errors = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    return await process.wait(), out if heard == "stdout" else errors


def step_aside() -> str:
    """For the module that is run: lower its priority, and give the log's location."""
    if hasattr(os, "nice"):
        os.nice(10)
    return os.environ["B2P_DB"]

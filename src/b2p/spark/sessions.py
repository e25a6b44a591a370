"""Start Spark, and turn what goes wrong in it into one line."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyspark
from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from b2p.errors import InputError

_JAVA = 17
_MASTER = re.compile(r"local(\[.+\]|-cluster\[.+\])?|yarn|(spark|k8s)://.+")
_REFUSAL = re.compile(r"^b2p\.[\w.]+: (.+)$", re.M)  # InputError, or any kind of it
# Each gives way to spark-defaults.conf and to spark-submit's own options.
_DEFAULTS = {
    "spark.driver.memory": "4g",
    "spark.driver.maxResultSize": "0",
    "spark.log.level": "ERROR",
    "spark.ui.showConsoleProgress": "false",
}


def session(master: str | None = None) -> SparkSession:
    """The active session, or a new one on this master; by default on the one that Spark picks."""
    if (active := SparkSession.getActiveSession()) is not None:
        return active
    if master is not None and not _MASTER.fullmatch(master):
        raise InputError(
            f"{master!r} is not a Spark master, such as local[*], spark://HOST:7077 or yarn"
        )
    check_java()
    builder = SparkSession.builder.appName("b2p")
    if master is not None:
        builder = builder.master(master)
    if master is None or master.startswith("local"):  # Elsewhere this path may mean nothing.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    for key in _DEFAULTS.keys() - _configured():
        builder = builder.config(key, _DEFAULTS[key])
    try:
        return builder.getOrCreate()
    except (Py4JJavaError, PySparkException) as error:
        raise InputError(f"Spark could not start: {cause_of(error)}") from error


@contextmanager
def running(master: str) -> Iterator[None]:
    """A session for one command. A job that fails gives its cause, and no Java stack trace."""
    ours, spark = SparkSession.getActiveSession() is None, session(master)
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        raise OSError(f"the Spark job failed: {cause_of(error)}") from error
    finally:
        if ours:
            spark.stop()


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(Path(home, "bin", "java") if home else "java")
    if java is None:
        where = f"JAVA_HOME ({home}) has none" if home else "there is none on the PATH"
        raise InputError(f"Spark needs Java {_JAVA} or later, and {where}")
    said = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    if (version := re.search(r'version "(?:1\.)?(\d+)', said)) and int(version[1]) < _JAVA:
        raise InputError(f"Spark needs Java {_JAVA} or later, and {java} is {version[1]}")


@contextmanager
def refusals() -> Iterator[None]:
    """Bad input that an executor met is raised here as it was there."""
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        if said := _REFUSAL.findall(text := str(error)):
            raise InputError(said[-1]) from None
        if missing := re.search(r"No module named '(b2p|numba|polars|pyarrow)", text):
            raise InputError(
                f"the executors' Python has no {missing[1]}: install b2p there, and name that "
                "Python in PYSPARK_PYTHON"
            ) from None
        raise


def cause_of(error: Exception) -> str:
    """The first line that is not Py4J's own."""
    lines = [line.strip(": ") for line in str(error).splitlines() if line.strip()]
    return next((line for line in lines if "An error occurred while" not in line), "")[:200]


def _configured() -> set[str]:
    home = os.environ.get("SPARK_HOME") or Path(pyspark.__file__).parent
    file = Path(os.environ.get("SPARK_CONF_DIR") or Path(home, "conf"), "spark-defaults.conf")
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started the JVM.
        return set(_DEFAULTS)
    text = file.read_text(errors="replace") if file.is_file() else ""
    return set(re.findall(r"^\s*(spark\.[\w.]+)", text, re.M))

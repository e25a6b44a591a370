import os
import shutil
import sys

import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executors, each a process of its own."""
    pyspark = pytest.importorskip("pyspark", reason="the spark extra has pyspark")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.ui.enabled": "false",
        "spark.default.parallelism": "2",
        "spark.sql.shuffle.partitions": "2",
        "spark.locality.wait": "0",
        "spark.shuffle.io.maxRetries": "0",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(folder),
        "spark.log.level": "OFF",
    }
    builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
    session = builder.config(map=settings).getOrCreate()
    yield session
    session.stop()

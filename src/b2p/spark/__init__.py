"""Fit, rank and evaluate on a Spark cluster, with the code and the results of one machine.

fitted = b2p.spark.fit(events, items="items.csv")  # a Spark DataFrame, or files
fitted.recommend(k=20).write.parquet("lists")
fitted.save("model.b2p")
"""

from b2p.errors import needs_extra

needs_extra("Spark", "spark", "pyspark", "pyarrow", "pandas")

from b2p.spark.reading import read  # noqa: E402
from b2p.spark.recommender import SparkRecommender, fit, load  # noqa: E402
from b2p.spark.sessions import session  # noqa: E402

__all__ = ["SparkRecommender", "fit", "load", "read", "session"]

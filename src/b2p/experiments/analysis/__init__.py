"""Did a variant win? Sources become a `Sample`, its `Moments` give comparisons, those a verdict."""

"""Serve an experiment: a variant for each user, and a record of each list that they are shown."""

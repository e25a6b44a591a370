"""How many users and weeks an experiment needs, from a log's own traffic and variance."""

"""Experiments as a server's database holds them. Importing these modules needs SQLAlchemy."""

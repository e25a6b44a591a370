"""A user study's page and operations. A participant needs an invitation, and never an API key."""

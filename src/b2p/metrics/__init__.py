"""From lists to one number per user."""

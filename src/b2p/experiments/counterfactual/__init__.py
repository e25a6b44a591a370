"""What another policy would have earned, from logged choices and their probabilities."""

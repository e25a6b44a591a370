"""From scorers to lists: seen items, rules and top-k."""

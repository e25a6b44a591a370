"""Times and tables as Markdown."""


def duration(seconds: float) -> str:
    if seconds < 0.01:
        return f"{seconds * 1e6:,.0f} µs"
    return f"{seconds:,.{2 if seconds < 10 else 1 if seconds < 100 else 0}f} s"


def grid(lines: list[list[str]], labels: int = 1) -> str:
    """A header and rows, with all but the first `labels` columns set to the right."""
    rule = ["---"] * labels + ["---:"] * (len(lines[0]) - labels)
    return "\n".join(f"| {' | '.join(line)} |" for line in [lines[0], rule, *lines[1:]])

"""Self-contained HTML pages, and the parts that every kind of report is made of."""

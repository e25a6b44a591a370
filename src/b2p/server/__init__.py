"""The HTTP server: events in, lists out. It adds no ranking logic.

`workers.serve` runs it. Nothing is imported here, so `b2p forget` needs no web framework.
"""

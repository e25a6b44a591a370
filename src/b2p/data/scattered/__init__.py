"""A log that no one process holds: its users are divided among parts, on disk or on a cluster.

`chunks` reads files a piece at a time, `reading` sends each user's events to one part, and
`dataset` and `state` give models the same sums over users as a log in memory does.
"""

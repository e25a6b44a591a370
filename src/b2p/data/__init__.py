"""Files to datasets, live state, splits and the simulator."""

"""The server's benchmarks. Run each from the repository's root, as a module."""

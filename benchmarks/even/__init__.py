"""Time every command, Python entry point and endpoint, at three sizes and on awkward shapes."""

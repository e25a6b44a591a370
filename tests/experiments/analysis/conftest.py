import pytest

pytest.importorskip("statsmodels", reason="needs b2p[experiments]")

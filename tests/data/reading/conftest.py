import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes text or bytes to a file in the working folder, so that messages hold a bare name."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="events.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write

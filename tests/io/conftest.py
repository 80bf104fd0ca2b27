import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text (as UTF-8, line ends untouched) or bytes, and gives the path."""

    def save(content, name="facts.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save

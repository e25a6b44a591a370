from pathlib import Path

import pytest

TESTS = Path(__file__).parent
SOURCE = TESTS.parent / "src" / "b2p"
ACROSS_PACKAGES = {"behaviour", "benchmarks", "docs", "released"}


def folders(root, pattern):
    return {file.parent.relative_to(root).as_posix() for file in root.rglob(pattern)}


def test_the_tests_mirror_the_source():
    tested = {
        name for name in folders(TESTS, "test_*.py") if name.split("/")[0] not in ACROSS_PACKAGES
    }
    assert tested == folders(SOURCE, "__init__.py")


@pytest.mark.parametrize("word", ["utils", "helpers", "base", "manager"])
def test_no_module_has_a_name_that_says_nothing(word):
    assert not [file for file in SOURCE.rglob("*.py") if word in file.stem.split("_")]

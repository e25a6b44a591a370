"""Every block of the manual runs."""

import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor

import pytest

from tests.docs.pages import PAGES
from tests.docs.samples import write_samples
from tests.docs.scenes import follow
from tests.docs.stand_ins import program


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    write_samples(folder := tmp_path_factory.mktemp("samples"))
    return folder


@pytest.fixture
def folder(samples, tmp_path):
    return shutil.copytree(samples, tmp_path / "folder")


# The reference holds only the formulas that it takes from the models' docstrings.
@pytest.mark.parametrize("name", sorted(PAGES.keys() - {"reference", "spark"}))
def test_the_page_can_be_followed(name, folder):
    follow(PAGES[name], folder)


def test_the_spark_page_can_be_followed(folder):
    pytest.importorskip("pyspark", reason="the spark extra has pyspark")
    program("java")
    program("bash")
    # A process has one JVM, and Spark's other tests need theirs.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        apart.submit(follow, PAGES["spark"], folder).result()


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("```\nb2p --help\n```", "no test runs"),
        ("```yaml\na: 1\n```", "no test runs"),
        ("```text\nb2p --help\n```", "give it a language"),
        ("    b2p --help", "give it a language"),
        ("- In a list\n\n  ```sh\n  false\n  true\n  ```", "status 1"),
        ("```sh\nb2p fit --modle ease | cat\n```", "No such option"),
        ("```sh\npip install '.[sever]'\n```", "no such extra"),
        ("```sh\npython benchmarks/auto_parts.py a b c --windoes 3\n```", "unknown arguments"),
        ("```sh\nb2p fit redis://db.example\n```", "has no stand-in"),
        ("```console\n$ b2p --version\nb2p 0.0.0\n```", "printed"),
        ("```pycon\n>>> 1 + 1\n3\n```", "Expected"),
        ("```python\nb2p.fitt\n```", "fitt"),
        ("```toml\n[variants.a]\n[variants.b]\nshear = 1\n```", "shear"),
    ],
)
def test_a_block_that_is_wrong_or_unknown_fails(block, complaint, tmp_path):
    (page := tmp_path / "page.md").write_text(block)
    with pytest.raises(Exception, match=complaint):
        follow(page, tmp_path)

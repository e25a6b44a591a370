import pytest

from b2p import memory


@pytest.mark.parametrize(
    ("membership", "limits", "expected"),
    [
        ("0::/", {"memory.max": "1000"}, 1000),
        ("0::/jobs/7", {"jobs/7/memory.max": "max", "jobs/memory.max": "2000"}, 2000),
        ("0::/jobs/7", {"jobs/7/memory.max": "3000", "jobs/8/memory.max": "10"}, 3000),
        ("4:memory:/a\n3:cpu:/b", {"memory/a/memory.limit_in_bytes": "4000"}, 4000),
        ("4:memory:/docker/outside", {"memory/memory.limit_in_bytes": "5000"}, 5000),
    ],
)
def test_the_lowest_limit_over_this_process_counts(
    tmp_path, monkeypatch, membership, limits, expected
):
    for name, text in (limits | {"cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    tops = [tmp_path / path.relative_to("/sys/fs/cgroup") for path in memory._CONTAINER_LIMITS]
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", tops)
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "cgroup")
    assert memory.memory_limit() == expected

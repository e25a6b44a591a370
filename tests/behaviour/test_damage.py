"""A model file with the right checksums and the wrong structure is refused, or else it works."""

import json
import random
import struct
from contextlib import suppress

import pytest
from xxhash import xxh3_64_intdigest

import b2p
from b2p.data.stored import STORED
from b2p.recommender.container import read_container, write_container
from tests.behaviour import damage

SAMPLE = 16  # of the hundreds for each kind, of which most are refused for their type alone
TELLING = " nan", "the last 3e+38", "one 1000000", "has 0 in", "is -1"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    for kind in damage.KINDS:
        damage.fitted(kind).save(folder / kind)
    return folder


def try_all(mutants, path):
    for label, make in mutants:
        write_container(path, *make())
        try:
            loaded = b2p.load(path)
        except b2p.InputError as error:
            assert "damaged" in str(error), label  # noqa: PT017
            continue
        print(label)  # It is shown if the next line fails.
        with suppress(b2p.InputError):
            damage.use(loaded)


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)


def test_every_kind_of_scorer_is_tried(saved):
    pytest.importorskip("torch", reason="one kind needs the torch extra")
    content = json.dumps([read_container(path)[0] for path in saved.iterdir()])
    tags = {tag for tag, cls in STORED.items() if cls.__module__.startswith("b2p.")}
    assert not {tag for tag in tags if f'"type": "{tag}"' not in content}


@pytest.mark.parametrize("kind", damage.KINDS)
def test_a_damaged_scorer(saved, tmp_path, kind):
    damage.use(b2p.load(saved / kind))
    own = [*damage.mutants(*read_container(saved / kind), "scorer")]
    telling = [one for one in own if any(word in one[0] for word in TELLING)]
    draw = random.Random(kind).sample
    try_all(draw(own, SAMPLE) + draw(telling, min(SAMPLE, len(telling))), tmp_path / "m.b2p")


@pytest.mark.parametrize(
    "part", ["histories", "anonymous", "users", "items", "now", "horizon", "settings"]
)
def test_damaged_ids_histories_and_times(saved, tmp_path, part):
    own = [
        one
        for one in damage.mutants(*read_container(saved / "b2p"), part)
        if "of Arrow" not in one[0]
    ]
    try_all(random.Random(part).sample(own, min(2 * SAMPLE, len(own))), tmp_path / "m.b2p")


@pytest.mark.parametrize(
    "claim",
    [
        {"shape": [10**12]},
        {"shape": [2**32, 2**32]},
        {"shape": [-1]},
        {"shape": [0] * 99},
        {"offset": -64},
        {"offset": 4},
        {"offset": 0},
        {"offset": 2**70},
        {"dtype": "object"},
        "[" * 10**6,
        '{"arrays": [], "content": ' + "[" * 500 + "]" * 500 + "}",
    ],
    ids=lambda claim: str(claim)[:20],
)
def test_a_header_that_claims_too_much(saved, tmp_path, claim):
    content = (saved / "popularity").read_bytes()
    (length,) = struct.unpack_from("<Q", content, 16)
    header = json.loads(content[32 : 32 + length])
    if isinstance(claim, dict):
        header["arrays"][1] |= claim
    text = (json.dumps(header) if isinstance(claim, dict) else claim).encode()
    text += b" " * (-(32 + len(text)) % 64)
    arrays = content[32 + length + -(32 + length) % 64 :]
    preamble = content[:16] + struct.pack("<QQ", len(text), xxh3_64_intdigest(text))
    (tmp_path / "m.b2p").write_bytes(preamble + text + arrays)
    with pytest.raises(b2p.InputError, match="damaged model file"):
        b2p.load(tmp_path / "m.b2p", mapped=True)

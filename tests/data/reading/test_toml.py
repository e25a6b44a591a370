from pathlib import Path

import pytest

from b2p.data.reading.toml import toml_table, toml_text
from b2p.errors import InputError


def read(name):
    return toml_table(toml_text(Path(name)), Path(name))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_as_editors_save_it(write, encoding):
    text = '# Zoë’s\r\n[a.b]\r\nname = "Café"\r\n'
    assert read(write(text.encode(encoding))) == {"a": {"b": {"name": "Café"}}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name = “spring”", "write plain quotes"),
        ('name =\xa0"spring"', "no-break space"),
        ('model = "C:\\Users\\a.b2p"', "write a path with /"),
        ("alpha = 0,05", "decimal point"),
        ("reversed = TRUE", "lower case"),
        ("window = 24h", "text needs quotes"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("a." * 5000 + "a = 1", "more than 10 dotted parts", id="dotted"),
        pytest.param("a = " + "1" * 5000, "not valid TOML", id="digits"),
        pytest.param("[a]\n" * 20_001, "more than 20,000 lines", id="tables"),
    ],
)
def test_the_cause_is_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text))

"""Bytes in any encoding to UTF-8 with plain line ends."""

import codecs
import logging

from b2p.errors import InputError

# What Windows, macOS and spreadsheets write. Rarer encodings would only win by mistake.
_ENCODINGS = [
    *["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"],
    *["cp1252", "cp1250", "cp1251", "mac-roman", "cp932", "gb18030", "big5", "cp949"],
]


def to_utf8(name: str, data: bytes, encoding: str | None) -> bytes:
    # ASCII is UTF-8 already, unless the zeros of UTF-16 are among it.
    if encoding or not data.isascii() or b"\0" in data[:4]:
        data = _decode(name, data, encoding or _detect(name, data)).encode()
        data = data.replace(codecs.BOM_UTF8, b"")  # Files joined end to end have several.
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _detect(name: str, data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise InputError(f"{name} is not text, Parquet, Arrow or a workbook")
    if not found.lower().startswith(("utf", "ascii")):
        logging.getLogger("b2p").info(
            "Read %s as %s; if its accents come out wrong, give --encoding.", name, found
        )
    return found


def _decode(name: str, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is unknown; try utf-8 or cp1252") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{name} line {line}: the text is not {encoding}; name its encoding with --encoding"
        ) from None

"""An accumulator's bytes: a checksum, a line of JSON, and the state of its program."""

import json
import zlib
from typing import Any

_MAGIC = b"reduc.Accumulator\n"
_CHECKSUM_BYTES = 4


def seal(notes: dict[str, Any], state: bytes) -> bytes:
    body = json.dumps(notes, default=_refuse).encode() + b"\n" + state
    return _header(body) + body


def unseal(saved: bytes) -> tuple[dict[str, Any], bytes]:
    view = memoryview(saved).cast("B")
    size = len(_MAGIC) + _CHECKSUM_BYTES
    if view[:size] != _header(view[size:]):
        raise ValueError("the bytes are damaged, or are not an accumulator's")
    notes, _, state = bytes(view[size:]).partition(b"\n")
    return json.loads(notes), state


def _header(body: bytes | memoryview) -> bytes:
    return _MAGIC + zlib.crc32(body).to_bytes(_CHECKSUM_BYTES)


def _refuse(label: object) -> None:
    raise TypeError(
        f"to_bytes keeps categories that are strings or numbers, not {label!r}; "
        "pickle the accumulator instead"
    )

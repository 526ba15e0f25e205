"""An accumulator's bytes: a checksum, notes in JSON, and the state of its program."""

import json
import zlib
from typing import Any

_MAGIC = b"reduc.Accumulator\n"
_CHECKSUM_BYTES = 4
_LENGTH_BYTES = 8


def seal(notes: dict[str, Any], state: bytes) -> bytes:
    text = json.dumps(notes).encode()
    body = len(text).to_bytes(_LENGTH_BYTES), text, state
    return b"".join([_header(*body), *body])


def unseal(saved: bytes) -> tuple[dict[str, Any], bytes]:
    view = memoryview(saved).cast("B")
    size = len(_MAGIC) + _CHECKSUM_BYTES
    header, body = view[:size], view[size:]
    if header != _header(body):
        raise ValueError("the bytes are damaged, or are not an accumulator's")
    end = _LENGTH_BYTES + int.from_bytes(body[:_LENGTH_BYTES])
    return json.loads(bytes(body[_LENGTH_BYTES:end])), bytes(body[end:])


def _header(*body: bytes | memoryview) -> bytes:
    checksum = 0
    for part in body:
        checksum = zlib.crc32(part, checksum)
    return _MAGIC + checksum.to_bytes(_CHECKSUM_BYTES)

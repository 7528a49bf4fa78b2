"""The lengths that delimit HBase's RPC frames and the protobuf messages in them."""

import struct


def varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def take_varint(data: bytes, offset: int) -> tuple[int, int]:
    """The number at that offset, and the offset after it."""
    if data[offset] < 0x80:
        return data[offset], offset + 1
    rest, end = take_varint(data, offset + 1)
    return rest << 7 | data[offset] & 0x7F, end


def take_delimited(data: bytes, offset: int) -> tuple[bytes, int]:
    """The delimited bytes at that offset, and the offset after them."""
    length, start = take_varint(data, offset)
    return data[start:start + length], start + length


def framed(body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + body

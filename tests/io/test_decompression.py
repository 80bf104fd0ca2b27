import bz2
import gzip
import lzma
import os
import random
import tracemalloc
from compression import zstd
from contextlib import contextmanager
from pathlib import Path

import pytest

from pyg_oneshot import InputError
from pyg_oneshot.io import decompression
from pyg_oneshot.io.decompression import read_blocks

FIRST = random.Random(0).randbytes(3000).hex().encode()
SECOND = random.Random(1).randbytes(3000).hex().encode()
BLOCK_SIZE = 1000

each_codec = pytest.mark.parametrize("codec", [gzip, bz2, lzma, zstd])


def read_content(path, max_bytes=10**6):
    blocks = list(read_blocks(path, "input", block_size=BLOCK_SIZE, max_bytes=max_bytes))
    assert all(len(block) == BLOCK_SIZE for block in blocks[:-1])
    return b"".join(blocks)


@contextmanager
def open_pipe(content):
    read_end, write_end = os.pipe()
    with os.fdopen(write_end, "wb") as stream:
        stream.write(content)
    try:
        yield Path(f"/dev/fd/{read_end}")
    finally:
        os.close(read_end)


@each_codec
@pytest.mark.parametrize("read_size", [1, 2**16])
def test_concatenated_streams(saved, monkeypatch, codec, read_size):
    monkeypatch.setattr(decompression, "_READ_BYTES", read_size)
    content = b"".join(map(codec.compress, [FIRST, b"", SECOND[:-1]]))
    assert read_content(saved(content)) == FIRST + SECOND[:-1]


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
@pytest.mark.parametrize("padding", [bytes(4), bytes(2**17)], ids=len)
def test_padding_between_and_after_streams(saved, codec, padding):
    content = codec.compress(FIRST) + padding + codec.compress(SECOND) + padding
    assert read_content(saved(content)) == FIRST + SECOND


@pytest.mark.parametrize("codec", [lzma, zstd])
def test_illegal_padding(saved, codec):
    with pytest.raises(InputError, match="invalid padding of 3 NUL bytes"):
        read_content(saved(codec.compress(FIRST) + bytes(3)))


def test_zstd_skippable_frames(saved):
    frame = b"\x50\x2a\x4d\x18\x04\0\0\0skip"
    content = frame + zstd.compress(FIRST) + frame + zstd.compress(SECOND)
    assert read_content(saved(content)) == FIRST + SECOND


@each_codec
@pytest.mark.parametrize(
    "damage",
    [
        lambda stream: b"?" + stream[1:],
        lambda stream: bytes(8) + stream[8:],
        lambda stream: stream[:10] + b"\xff" * 20 + stream[30:],
        lambda stream: stream[:-1],
        lambda stream: stream[: len(stream) // 2],
        lambda stream: stream[:3],
        lambda stream: stream[:1],
    ],
    ids=["magic", "zeroed", "body", "last byte", "half", "three bytes", "one byte"],
)
def test_damaged_second_stream(saved, codec, damage):
    with pytest.raises(InputError, match="input is damaged"):
        read_content(saved(codec.compress(FIRST) + damage(codec.compress(SECOND))))


@pytest.mark.parametrize("codec", [None, gzip, bz2, lzma, zstd])
@pytest.mark.parametrize("unchecked_bytes", [2 * BLOCK_SIZE, len(FIRST), 10**6])
def test_size_limit_of_files_and_pipes(saved, monkeypatch, codec, unchecked_bytes):
    monkeypatch.setattr(decompression, "_UNCHECKED_BYTES", unchecked_bytes)
    content = codec.compress(FIRST) if codec else FIRST
    assert read_content(saved(content), len(FIRST)) == FIRST
    with open_pipe(content) as path:
        assert read_content(path, len(FIRST)) == FIRST
    with pytest.raises(InputError, match="larger than the limit"):
        read_content(saved(content), len(FIRST) - 1)
    with open_pipe(content) as path, pytest.raises(InputError, match="larger than the limit"):
        read_content(path, len(FIRST) - 1)


@pytest.mark.parametrize("codec", [None, gzip, zstd])
def test_oversized_content_is_not_retained(saved, monkeypatch, codec):
    monkeypatch.setattr(decompression, "_UNCHECKED_BYTES", 2 * BLOCK_SIZE)
    content = b"a\tr\tb\n" * 2_000_000
    path = saved(codec.compress(content) if codec else content)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="larger than the limit"):
            read_content(path, len(content) - 1)
        assert tracemalloc.get_traced_memory()[1] < len(content) / 4
    finally:
        tracemalloc.stop()

"""The decompressed content of a file or pipe, in blocks."""

import io
import os
import re
from collections.abc import Generator, Iterator
from functools import partial
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pyg_oneshot.errors import InputError, shown

# Decompressed bytes that are returned before the size of the whole content is checked.
_UNCHECKED_BYTES = 2**28
_READ_BYTES = 2**16
_MAGIC_BYTES = 6
# A zstd file may start with a skippable frame, as those of pzstd do.
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9])|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)


class _Codec(NamedTuple):
    module: str  # imported on use, because a Python build may lack it
    decompressor: str
    padding_unit: int | None  # NUL bytes may follow a stream in multiples of this


_CODECS = {
    "bzip2": _Codec("bz2", "BZ2Decompressor", 1),
    "xz": _Codec("lzma", "LZMADecompressor", 4),
    "zstd": _Codec("compression.zstd", "ZstdDecompressor", None),
}


def read_blocks(
    path: Path, source: str, *, block_size: int, max_bytes: int | None = None
) -> Generator[bytes]:
    """Yield the content of ``path``, decompressed if its magic number says so.

    Args:
        path: A file or a pipe.
        source: Its name in messages.
        block_size: The size of every block but the last.
        max_bytes: The limit on the decompressed size, which is checked after the first block.

    Raises:
        InputError: If the file is unreadable, damaged or larger than ``max_bytes``.
    """
    with _open_file(path, source) as stream:
        magic = stream.read(_MAGIC_BYTES)
        match = _MAGIC.match(magic)
        if not (match and match.lastgroup):
            yield from _read_plain(stream, magic, source, block_size, max_bytes)
            return
        compressed = stream
        if not stream.seekable():
            compressed = io.BytesIO()
            compressed.writelines(_read_plain(stream, magic, source, block_size, max_bytes))
        decompress = partial(_decompress, compressed, match.lastgroup, source, block_size)
        blocks = decompress()
        block_count = max(_UNCHECKED_BYTES // block_size, 1)
        size = 0
        for block in islice(blocks, block_count if max_bytes else None):
            size += len(block)
            check_size(size, source, max_bytes=max_bytes)
            yield block
        # Measure the rest without retaining it, so that a refusal needs little memory.
        yielded_size = size
        for block in blocks:
            size += len(block)
            check_size(size, source, max_bytes=max_bytes)
        if size > yielded_size:
            yield from islice(decompress(), block_count, None)


def check_size(size: int, source: str, *, max_bytes: int | None) -> None:
    """Raise ``InputError`` if ``size`` exceeds ``max_bytes``."""
    if max_bytes is not None and size > max_bytes:
        raise InputError(
            f"{source} is larger than the limit of {max_bytes / 2**30:g} GiB, uncompressed: "
            "split it into several files"
        )


def _open_file(path: Path, source: str) -> BinaryIO:
    try:
        return path.open("rb")
    except FileNotFoundError as error:
        raise InputError(f"{source}: no such file") from error
    except IsADirectoryError as error:
        raise InputError(f"cannot read {source}: it is a directory, not a file") from error
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from error


def _read_plain(
    stream: BinaryIO, magic: bytes, source: str, block_size: int, max_bytes: int | None
) -> Iterator[bytes]:
    """Yield ``magic``, which was already read from ``stream``, and the rest of the stream."""
    first = magic + stream.read(block_size - len(magic))
    file_size = os.fstat(stream.fileno()).st_size  # not the total for a pipe
    size = 0
    for block in chain([first], iter(partial(stream.read, block_size), b"")):
        size += len(block)
        check_size(size, source, max_bytes=max_bytes)
        yield block
        check_size(file_size, source, max_bytes=max_bytes)


def _decompress(stream: BinaryIO, format: str, source: str, block_size: int) -> Iterator[bytes]:
    """Yield the decompressed blocks of a seekable ``stream``, from its start."""
    from xopen import xopen

    stream.seek(0)
    try:
        if format == "gzip":
            reader = xopen(stream, "rb", threads=0, format="gz")
            yield from iter(partial(reader.read, block_size), b"")
        else:
            yield from _decompress_streams(stream, _CODECS[format], block_size)
    except MemoryError:
        raise
    except ImportError as error:
        raise InputError(f"{source}: this Python has no {format} support: decompress it") from error
    except Exception as error:  # Each decompressor has its own exception class.
        raise InputError(f"{source} is damaged ({format}): {shown(str(error), 200)}") from error


def _decompress_streams(stream: BinaryIO, codec: _Codec, block_size: int) -> Iterator[bytes]:
    """Yield the content of concatenated streams, all of which must be valid.

    ``bz2.open`` and ``lzma.open`` silently stop at a later stream that is damaged or padded.
    """
    create_decompressor = getattr(import_module(codec.module), codec.decompressor)
    block = bytearray()
    data = stream.read(_READ_BYTES)
    while data:
        decompressor = create_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (data := data or stream.read(_READ_BYTES)):
                raise EOFError("the file ends before the end-of-stream marker")
            block += decompressor.decompress(data, block_size - len(block))
            data = b""
            if len(block) == block_size:
                yield bytes(block)
                block.clear()
        data = _skip_padding(stream, decompressor.unused_data, codec.padding_unit)
    if block:
        yield bytes(block)


def _skip_padding(stream: BinaryIO, unused_data: bytes, padding_unit: int | None) -> bytes:
    """Return the first bytes of the next stream, or none at the end of the file."""
    padding_size = 0
    for chunk in chain([unused_data], iter(partial(stream.read, _READ_BYTES), b"")):
        data = chunk.lstrip(b"\0")
        padding_size += len(chunk) - len(data)
        if data:
            break
    if padding_size and (padding_unit is None or padding_size % padding_unit):
        raise ValueError(f"invalid padding of {padding_size:,} NUL bytes after a stream")
    return data

"""A file, compressed or not, to text and lines."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.decompression import read_blocks
from pyg_oneshot.io.paths import expand_path

MAX_LINE = 1_000_000  # characters
MAX_FILE = 2**31  # bytes, once unpacked
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")

_BLOCK = 4 * MAX_LINE + 4  # bytes enough for the longest line in any encoding
_LINE_END = re.compile(r"\r\n?|\n")
# The little-endian mark of UTF-32 starts with that of UTF-16, so the order matters.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Text may open with PAR1 too, which is a gene, but holds no NUL.
_BINARY = re.compile(rb"(?P<Parquet>PAR1[^\0]*+\0)|(?P<workbook>PK\x03\x04|\xd0\xcf\x11\xe0)")
_JSON_OR_XML = re.compile(
    rb"[\xef\xbb\xbf\xff\xfe\0\s]*+(?:[\[{]|<\?xml|<!DOCTYPE|<rdf:|<graphml|<sparql)"
)


class File:
    """A file or pipe, read once and decompressed.

    Args:
        path: Its path. ``book.xlsx#edges`` names one sheet of a workbook.
        encoding: The encoding of text without a byte order mark. None means UTF-8, and makes a
            decoding error name the ``encoding=`` option: a caller without one passes ``"utf-8"``.
        whole: If false, only the first block of a large file of lines is read.
    """

    def __init__(self, path: str | Path, encoding: str | None = None, whole: bool = True) -> None:
        self.source = source_name(path)
        self.path, self.sheet = split_sheet(path)
        self.suffix = suffix(self.path)
        self.is_pipe = not self.path.is_file()
        blocks = read_blocks(self.path, self.source, block_size=_BLOCK, max_bytes=MAX_FILE)
        with closing(blocks), report_memory_error(self.source):
            first = next(blocks, b"")
            is_lines = len(first) == _BLOCK and b"\0" not in first and _full_lines(first).strip()
            self.is_whole = whole or self.is_pipe or not is_lines
            self.data = _joined(first, blocks, self.source) if self.is_whole else _full_lines(first)
        marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if first.startswith(mark))
        self.encoding = next(marked, encoding or None)
        binary = _BINARY.match(self.data)
        self.binary = binary.lastgroup if binary else None  # "Parquet" or "workbook"

    @cached_property
    def text(self) -> str:
        """The text, with its line ends as they are."""
        with report_memory_error(self.source):
            return decode(self.data, self.source, self.encoding)

    def lines(self) -> Iterator[str]:
        """Every line. Of a file that is not whole in memory, a few megabytes are at a time."""
        if self.is_whole:
            yield from lines(self.text, self.source)
            return
        rest = b""
        line_count = 0
        for block in chain(read_blocks(self.path, self.source, block_size=_BLOCK), [b""]):
            data = _full_lines(rest + block) if block else rest
            rest = (rest + block)[len(data) :]
            if len(rest) > _BLOCK:
                raise _long_line(self.source, line_count + 1)
            text = decode(data, self.source, self.encoding, line_offset=line_count)
            for line in lines(text, self.source, line_count):
                line_count += 1
                yield line


@contextmanager
def report_memory_error(source: str) -> Iterator[None]:
    """Convert a ``MemoryError`` into an ``InputError`` that names ``source``."""
    try:
        yield
    except MemoryError:
        raise InputError(f"{source} is too large for the available memory") from None


def source_name(path: str | Path) -> str:
    """A path as messages show it, always on one line."""
    return str(path) if str(path).isprintable() else shown(str(path), 300)


def split_sheet(path: str | Path) -> tuple[Path, str | None]:
    """The file that a path names, and the sheet if it names one."""
    named = re.fullmatch(r"(.+?\.(?:xls[xmb]?|ods))#([^/]+)", str(path), re.IGNORECASE)
    return expand_path(named[1] if named else path), named[2] if named else None


def suffix(path: str | Path) -> str:
    """The extension in lower case, looking past that of compression."""
    path = Path(Path(path).name.lower())
    return Path(path.stem).suffix if path.suffix in COMPRESSED else path.suffix


def read_text(path: str | Path) -> str:
    """Return the text of a file for which there is no ``encoding=`` option."""
    return File(path, "utf-8").text


def decode(data: bytes, source: str, encoding: str | None, *, line_offset: int = 0) -> str:
    """Decode ``data``, which follows ``line_offset`` lines of its file, as UTF-8 by default."""
    codec = encoding or "utf-8"
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        valid_text = error.object[: error.start].decode(codec, "replace")
        _check_no_nul(valid_text, source, line_offset)
        line = line_offset + _count_line_ends(valid_text) + 1
        raise InputError(
            f"{source}, line {line}: the byte 0x{error.object[error.start]:02x} is not valid "
            f"{codec.upper().removesuffix('-SIG')}; {_get_decoding_advice(encoding)}"
        ) from None
    except LookupError, ValueError:
        raise InputError(f"unknown encoding {shown(encoding)}") from None
    _check_no_nul(text, source, line_offset)
    return text


def _get_decoding_advice(encoding: str | None) -> str:
    advice = "save the file as UTF-8"
    if encoding is None:
        return (
            f"{advice}; or, if no other input file is UTF-8 with non-ASCII text, give encoding= "
            "(--encoding) for all of them, such as cp1252 for Excel's CSV in Western Europe"
        )
    if encoding in ("utf-8", *_BYTE_ORDER_MARKS.values()):
        return advice
    return f"{advice}, or name another encoding with encoding= (--encoding)"


def _check_no_nul(text: str, source: str, line_offset: int) -> None:
    if (index := text.find("\0")) >= 0:
        line = line_offset + _count_line_ends(text[:index]) + 1
        raise InputError(
            f"{source} is not a text file (line {line} holds a NUL byte): save it as UTF-8 text"
        )


def _count_line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def lines(text: str, source: str, above: int = 0) -> Iterator[str]:
    """Each line with its end. Only LF, CRLF and CR end a line, unlike in ``str.splitlines``."""
    return chain.from_iterable(_blocks_of_lines(text, source, above))


def _blocks_of_lines(text: str, source: str, count: int) -> Iterator[list[str]]:
    start = 0
    while start < len(text):  # a block at a time, because StringIO takes four bytes a character
        end = match.end() if (match := _LINE_END.search(text, start + 2**16)) else len(text)
        block = io.StringIO(text[start:end], newline="").readlines()
        if len(block[-1].rstrip("\r\n")) > MAX_LINE:  # no other line of a block can be that long
            raise _long_line(source, count + len(block))
        yield block
        start, count = end, count + len(block)


def _full_lines(data: bytes) -> bytes:
    """Up to the last line end. A CR at the very end may be half of one."""
    return data[: max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1]


def _joined(block: bytes, rest: Iterator[bytes], source: str) -> bytes:
    """Stops early, so that an endless line cannot fill the memory."""
    content = io.BytesIO()
    has_lines = not (_BINARY.match(block) or _JSON_OR_XML.match(block))
    while block:
        if has_lines and len(block) == _BLOCK and b"\n" not in block and b"\r" not in block:
            raise _long_line(source, content.getvalue().count(b"\n") + 1)
        content.write(block)
        block = next(rest, b"")
    return content.getvalue()


def _long_line(source: str, line: int) -> InputError:
    return InputError(f"{source}, line {line}: longer than the limit of {MAX_LINE:,} characters")

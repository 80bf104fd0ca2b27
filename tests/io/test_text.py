import bz2
import gzip
import lzma
import subprocess
import sys

import pytest

from pyg_oneshot import InputError
from pyg_oneshot.io import text as text_module
from pyg_oneshot.io.text import MAX_LINE, File, lines, read_text
from pyg_oneshot.text.passages import entries


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["", "é", "Škoda\t“€5”\r\n", "\x1b[31m\x01\n"])
def test_byte_order_mark_overrides_the_option(saved, encoding, text):
    path = saved(f"\ufeff{text}".encode(encoding))
    assert read_text(path) == File(path).text == File(path, "cp1251").text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Perú", "cp1252"),
        ("Łódź", "cp1250"),
        ("Rīga", "cp1257"),
        ("Київ\tin\tUkraine", "cp1251"),
        ("東京\t首都\t日本", "shift_jis"),
        ("José", "mac-roman"),
    ],
)
def test_other_encoding_requires_the_option(saved, text, encoding):
    path = saved(f"a\nb\r\nc\r{text}".encode(encoding))
    with pytest.raises(InputError, match=r"facts.txt, line 4: .* UTF-8.*--encoding.*cp1252"):
        assert File(path).text
    assert File(path, encoding).text == f"a\nb\r\nc\r{text}"


def test_option_applies_to_bytes_that_are_also_valid_utf8(saved):
    assert File(saved("Ã©".encode("cp1252")), "cp1252").text == "Ã©"
    assert File(saved("ab\n".encode("utf-16-le")), "utf-16-le").text == "ab\n"


@pytest.mark.parametrize(
    "read",
    [
        read_text,
        lambda path: list(entries(path)),
        lambda path: File(path, "utf-8").text,
    ],
)
def test_reader_without_the_option_does_not_name_it(saved, read):
    with pytest.raises(InputError, match=r"line 2: the byte 0xfa .*; save the file as UTF-8\Z"):
        read(saved(b"a\nPer\xfa"))


@pytest.mark.parametrize(
    ("content", "encoding", "cause"),
    [
        (b"\xef\xbb\xbfa\n\xfa", None, r"line 2: the byte 0xfa .*save the file as UTF-8\Z"),
        ("a\nb".encode("utf-16")[:-1], None, r"line 2: .* UTF-16; save the file as UTF-8\Z"),
        (b"a\n\x81", "cp1252", "line 2: .* not valid CP1252; .*another encoding"),
        (b"a", "no such", "unknown encoding 'no such'"),
        (b"ab", "hex", "unknown encoding 'hex'"),
    ],
)
def test_decoding_errors(saved, content, encoding, cause):
    with pytest.raises(InputError, match=cause):
        assert File(saved(content), encoding).text


def test_streamed_blocks_use_the_encoding_of_the_first(saved, monkeypatch):
    monkeypatch.setattr(text_module, "_BLOCK", 64)
    content = ("\ufeff" + "Perú\n" * 100).encode()
    file = File(saved(content), "cp1252", whole=False)
    assert not file.is_whole
    assert list(file.lines()) == ["Perú\n"] * 100
    with pytest.raises(InputError, match="line 101: the byte 0xfa"):
        list(File(saved(content + b"Per\xfa"), whole=False).lines())


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_compression_goes_by_content(saved, packer):
    assert read_text(saved(packer.compress("東京".encode("utf-16")), "plain")) == "東京"
    assert read_text(saved("not packed", "facts.gz")) == "not packed"


def test_only_lf_crlf_and_cr_end_a_line():
    assert list(lines("a\r\nb\rc\x0c\u2028d\ne", "")) == ["a\r\n", "b\r", "c\x0c\u2028d\n", "e"]
    assert list(lines("a\r\n" * 70_000, "")) == ["a\r\n"] * 70_000


PACKED = gzip.compress(b"a\tb\tc\n" * 100)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bytes(range(256)), "not a text file"),
        (b"a\nb\0\n", "line 2 holds a NUL"),
        (lzma.compress(b"a")[:30] + b"x" * 40, "damaged"),
        (PACKED[:-12], "damaged"),
        (PACKED[:10] + b"\xff" * 20, "damaged"),
        (gzip.compress(b"a\n" + b"x" * 9 * MAX_LINE), "line 2: longer than the limit"),
    ],
    ids=range(6),
)
def test_unreadable_content(saved, content, cause):
    with pytest.raises(InputError, match=rf"^.*facts\.txt.*{cause}.*\Z"):
        read_text(saved(content))


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match=r"^.*no such file\Z"):
        read_text(tmp_path / "two\nlines")
    with pytest.raises(InputError, match="cannot read"):
        read_text(tmp_path)


def test_limits(saved, monkeypatch):
    assert len(list(lines("x" * MAX_LINE + "\r\n", ""))) == 1
    with pytest.raises(InputError, match="line 3: longer than the limit of 1,000,000"):
        list(lines("a\nb\n" + "x" * (MAX_LINE + 1) + "\nc\n", "file"))
    monkeypatch.setattr(text_module, "MAX_FILE", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read_text(saved(PACKED))


def test_memory_error_names_the_file(saved, monkeypatch):
    def raise_memory_error(*_):
        raise MemoryError

    monkeypatch.setattr(text_module, "decode", raise_memory_error)
    with pytest.raises(InputError, match=r"facts\.txt is too large for the available memory"):
        read_text(saved("a"))


def test_readers_and_writers_do_not_import_torch():
    modules = ", ".join(f"pyg_oneshot.io.{name}" for name in ("triples", "entities", "output"))
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

"""The files that `make weights` downloads. No test here uses a network."""

import importlib.util
import re
import shutil
import tarfile
from pathlib import Path

import pooch
import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "training_graphs.py"
spec = importlib.util.spec_from_file_location(SCRIPT.stem, SCRIPT)
training_graphs = importlib.util.module_from_spec(spec)
spec.loader.exec_module(training_graphs)

FILES = {
    file.path: file
    for source in training_graphs.SOURCES.values()
    for file in (*source.triples, *source.described)
}


def test_every_url_is_pinned_to_a_commit():
    pattern = r"https://raw\.githubusercontent\.com/[\w-]+/[\w-]+/[0-9a-f]{40}/[\w./-]+"
    assert [file.url for file in FILES.values() if not re.fullmatch(pattern, file.url)] == []


def test_entity_names_of_fb15k_come_from_kg_bert():
    # The repository that has FB15k's triples does not have this file.
    assert FILES["fb15k/entity2text.txt"].url == (
        "https://raw.githubusercontent.com/yao8839836/kg-bert/"
        "f3f260309c5e2986467a66e0e68fa7f53b1a150e/data/FB15K/entity2text.txt"
    )


@pytest.mark.parametrize("path", FILES)
def test_download_of_the_real_file_passes_its_checksum(path, real_data, tmp_path, monkeypatch):
    def download(self, url, output_file, store):
        assert url == FILES[path].url
        if url.endswith(".tar.gz"):
            with tarfile.open(output_file, "w:gz", compresslevel=0) as archive:
                archive.add(real_data / path, Path(path).name)
        else:
            shutil.copyfile(real_data / path, output_file)

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", download)
    monkeypatch.setenv("PYG_ONESHOT_DATA", str(tmp_path))
    assert FILES[path].fetched() == tmp_path / path
    assert (tmp_path / path).read_bytes() == (real_data / path).read_bytes()

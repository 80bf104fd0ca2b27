import json
import shutil
from pathlib import Path

import pytest
import torch

from pyg_oneshot import InputError
from pyg_oneshot.io.checkpoint import Checkpoint


def checkpoint(value):
    return Checkpoint("toy", {"width": 1}, {"w": torch.tensor([value])}, {"rows": ["é"]})


def test_saving_again_replaces_only_the_checkpoint(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for value in (1.0, 2.0, 2.0):
        checkpoint(value).save(tmp_path)
    assert Checkpoint.load(tmp_path) == checkpoint(2.0)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".safetensors", ".txt"]


@pytest.mark.parametrize("failing", [".safetensors", ".json"])
def test_a_save_that_dies_leaves_the_old_checkpoint(tmp_path, monkeypatch, failing):
    checkpoint(1.0).save(tmp_path)
    replace = Path.replace

    def dying(self, target):
        if target.suffix == failing:
            raise KeyboardInterrupt
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", dying)
    with pytest.raises(KeyboardInterrupt):
        checkpoint(2.0).save(tmp_path)
    assert Checkpoint.load(tmp_path) == checkpoint(1.0)


def test_another_programs_manifest_is_not_overwritten(tmp_path):
    (tmp_path / "checkpoint.json").write_text('{"epoch": 3}')
    with pytest.raises(InputError, match="not a pyg_oneshot checkpoint"):
        checkpoint(1.0).save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"epoch": 3}']


@pytest.mark.parametrize("pattern", ["*.json", "*.safetensors"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-1] + b"\x01"])
def test_damage_is_one_line(tmp_path, pattern, damage):
    checkpoint(1.0).save(tmp_path)
    (file,) = tmp_path.glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=r"^the checkpoint in .* is damaged: [^\n]*$"):
        Checkpoint.load(tmp_path)


def test_wrong_folder_kind_or_version(tmp_path):
    with pytest.raises(InputError, match="not a model folder"):
        Checkpoint.load(tmp_path)
    checkpoint(1.0).save(tmp_path)
    with pytest.raises(InputError, match="of kind 'toy', not 'other'"):
        Checkpoint.load(tmp_path, "other")
    manifest = tmp_path / "checkpoint.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "format_version": 2}))
    with pytest.raises(InputError, match="upgrade"):
        Checkpoint.load(tmp_path)


@pytest.mark.parametrize("last_suffix", [".safetensors", ".json"])
def test_save_removes_the_files_of_a_killed_save(tmp_path, monkeypatch, last_suffix):
    directory = tmp_path / "model"
    snapshot = tmp_path / "killed"
    checkpoint(1.0).save(directory)
    (directory / "weights-000000000000.safetensors").write_text("the user's")
    replace = Path.replace

    def replace_and_snapshot(self, target):
        replace(self, target)
        if target.suffix == last_suffix:
            shutil.copytree(directory, snapshot)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_and_snapshot)
        checkpoint(2.0).save(directory)
    assert Checkpoint.load(snapshot) == checkpoint(2.0 if last_suffix == ".json" else 1.0)
    for path in (directory, snapshot):
        checkpoint(3.0).save(path)
    assert {path.name for path in snapshot.iterdir()} == {path.name for path in directory.iterdir()}
    assert len(list(snapshot.iterdir())) == 3

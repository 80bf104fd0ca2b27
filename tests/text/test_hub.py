"""Pretrained models are pinned, and need a network only once. The hub here is a stand-in."""

import json
import logging
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import safetensors.torch

from pyg_oneshot import InputError
from pyg_oneshot.evidence import EvidenceRanker
from pyg_oneshot.text import TextSettings, build_model, hub, load_model
from pyg_oneshot.text.names import name_vectors

client = pytest.importorskip("huggingface_hub")
FIRST, SECOND = "a" * 40, "b" * 40


@pytest.fixture
def remote(tiny_encoder, tmp_path, monkeypatch):
    state = SimpleNamespace(main=FIRST, online=True, asked=[])
    state.files = [path.name for path in Path(tiny_encoder).iterdir()] + ["pytorch_model.bin"]
    root = tmp_path / "hub" / "models--some--encoder"

    def model_info(name, **_):
        if not state.online:
            raise ConnectionError("Connection reset\nby peer")
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=file) for file in state.files])

    def download(name, file, revision):
        state.asked.append(file)
        (folder := root / "snapshots" / (revision or state.main)).mkdir(parents=True, exist_ok=True)
        return shutil.copy(Path(tiny_encoder, file), folder)

    monkeypatch.setattr(client.constants, "HF_HUB_CACHE", str(root.parent))
    monkeypatch.setattr(client, "model_info", model_info)
    monkeypatch.setattr(client, "hf_hub_download", download)
    return state


def test_a_checkpoint_keeps_its_revision_and_opens_without_a_network(remote, tmp_path):
    build_model(TextSettings(encoder="some/encoder", rank=2)).save(tmp_path / "model")
    assert remote.asked[-1] == "model.safetensors" and "pytorch_model.bin" not in remote.asked
    remote.main, remote.online = SECOND, False
    assert load_model(tmp_path / "model").encoder.revision == FIRST
    shutil.rmtree(tmp_path / "hub")
    remote.online = True
    assert load_model(tmp_path / "model").encoder.revision == FIRST


def test_a_failed_download_is_one_line(remote):
    remote.online = False
    with pytest.raises(
        InputError, match=r"^cannot download the model 'some/encoder'.*reset by peer$"
    ):
        hub.snapshot("some/encoder")


def test_a_model_without_safetensors_is_refused_before_any_download(remote):
    remote.files.remove("model.safetensors")
    with pytest.raises(InputError, match=r"has no model\.safetensors"):
        hub.snapshot("some/encoder")
    assert not remote.asked


def test_model_without_tokenizer_files_is_rejected_before_any_download(remote):
    remote.files.remove("tokenizer.json")
    with pytest.raises(InputError, match="has no tokenizer files"):
        hub.snapshot("some/encoder")
    assert not remote.asked


def test_client_warnings_are_suppressed_only_during_the_download(remote, monkeypatch, caplog):
    logger = logging.getLogger("huggingface_hub.utils._http")
    model_info = client.model_info

    def model_info_with_warning(*args, **kwargs):
        logger.warning("You are sending unauthenticated requests to the HF Hub.")
        return model_info(*args, **kwargs)

    monkeypatch.setattr(client, "model_info", model_info_with_warning)
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    hub.snapshot("some/encoder")
    assert not caplog.records
    assert logger.isEnabledFor(logging.WARNING)


def test_other_weights_in_a_folder_are_noticed(tiny_encoder, tmp_path):
    folder = str(shutil.copytree(tiny_encoder, tmp_path / "encoder"))
    build_model(TextSettings(encoder=folder, rank=2)).save(tmp_path / "model")
    names = ["ada", "bo", "cy dee"]
    before = name_vectors(names, folder)
    weights = safetensors.torch.load_file(path := Path(folder, "model.safetensors"))
    weights = {name: -3 * own if "value" in name else own.clone() for name, own in weights.items()}
    safetensors.torch.save_file(weights, path)
    with pytest.raises(InputError, match="has other weights"):
        load_model(tmp_path / "model")
    assert (name_vectors(names, folder) != before).any()


def test_a_ranker_records_the_revision_of_its_name_encoder(tmp_path):
    EvidenceRanker.load().with_names(True).save(tmp_path)
    settings = json.loads((tmp_path / "checkpoint.json").read_text())["settings"]
    assert settings["name_revision"] == hub.REVISIONS[settings["name_encoder"]]
    assert EvidenceRanker.load(tmp_path).name_revision == settings["name_revision"]

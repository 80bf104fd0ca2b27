"""Loading a Hugging Face model: the one place that uses transformers."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.text.hub import imported, snapshot

BATCH_TOKENS = 768  # on a CPU, where a larger batch falls out of the cache


class Pretrained(NamedTuple):
    model: Any
    tokenizer: Any
    revision: str


def load_pretrained(name: str, revision: str | None = None, head: str = "") -> Pretrained:
    """The model of a name or folder, with a ``head`` such as ``TokenClassification``.

    Nothing is unpickled, and no code is run. transformers is only ever given a folder, so it
    sends nothing anywhere: given a name, it would ask a service to convert other weights.
    """
    transformers = imported("transformers")
    folder, revision = snapshot(name, revision)
    options = {"trust_remote_code": False, "local_files_only": True}
    try:
        with _silence_transformers(transformers.utils.logging):
            kind = getattr(transformers, f"AutoModelFor{head}" if head else "AutoModel")
            model, report = kind.from_pretrained(
                folder,
                use_safetensors=True,
                dtype=torch.float32,
                # On a CPU, the fused kernel's backward pass takes longer than all the rest.
                attn_implementation="eager",
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # Reported by `_check_weights`.
                **options,
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
    except Exception as error:  # tokenizers raises a plain Exception for a damaged file.
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"cannot load the model {shown(name)}: {cause}") from error
    if model.config.is_encoder_decoder:
        raise InputError(f"{shown(name)} has a decoder: use an encoder such as BERT or RoBERTa")
    _check_weights(name, model, report, head=head)
    _check_tokenizer(name, model, tokenizer)
    return Pretrained(model, tokenizer, revision)


def by_length(lengths: list[int], device: torch.device) -> list[list[int]]:
    """Positions in batches of like length, the longest first, so that little is padding."""
    budget = BATCH_TOKENS * (1 if device.type == "cpu" else 16)
    found: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if not found or len(found[-1]) * lengths[found[-1][0]] >= budget:
            found.append([])
        found[-1].append(index)
    return found


def batches(
    encoded: Mapping[str, list], device: torch.device
) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
    """A tokenizer's output :func:`by_length`: each batch's positions, and a model's inputs."""
    keys = [key for key in ("input_ids", "attention_mask", "token_type_ids") if key in encoded]
    for rows in by_length([len(ids) for ids in encoded["input_ids"]], device):
        parts = {key: [torch.tensor(encoded[key][row]) for row in rows] for key in keys}
        yield rows, {key: pad_sequence(own, True).to(device) for key, own in parts.items()}


def _check_weights(name: str, model: Any, report: Mapping[str, Any], *, head: str) -> None:
    """Reject a model in which transformers initialized a parameter that we use at random."""
    if mismatched := sorted(key for key, *_ in report["mismatched_keys"]):
        raise InputError(
            f"{shown(name)} has weights whose shape does not match its config.json, "
            f"such as {shown(mismatched[0])}"
        )
    missing = sorted(report["missing_keys"])
    if head != "SequenceClassification":  # Nothing else reads the pooler.
        missing = [key for key in missing if "pooler" not in key.split(".")]
    if not missing:
        return
    if head and not any(key.startswith(f"{model.base_model_prefix}.") for key in missing):
        raise InputError(f"{shown(name)} was not trained for {head}: it lacks {shown(missing[0])}")
    raise InputError(
        f"{shown(name)} lacks {len(missing)} of the encoder's weights, such as "
        f"{shown(missing[0])}: save the complete model with model.save_pretrained(directory)"
    )


def _check_tokenizer(name: str, model: Any, tokenizer: Any) -> None:
    """Reject a tokenizer that has no vocabulary, or one that the model has no embeddings for."""
    if set(tokenizer.get_vocab()) <= set(tokenizer.all_special_tokens):
        raise InputError(
            f"the tokenizer files of {shown(name)} have no vocabulary for "
            f"{type(tokenizer).__name__}: replace them with tokenizer.save_pretrained(directory)"
        )
    embedding_count = len(model.get_input_embeddings().weight)
    if tokenizer.vocab_size > embedding_count:
        raise InputError(
            f"the tokenizer of {shown(name)} has {tokenizer.vocab_size} tokens, but the model "
            f"has {embedding_count} embeddings: use the tokenizer that it was trained with"
        )


@contextmanager
def _silence_transformers(logging: Any) -> Iterator[None]:
    """Suppress the loading bar and the load report.

    A hook hides the bar, because ``disable_progress_bar`` also changes huggingface_hub's settings.
    """
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    previous_hook = logging.set_tqdm_hook(
        lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous_hook)
        logging.set_verbosity(verbosity)

"""What a run remembers: its checks, its best weights, and what it needs to resume."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from torch.optim import Optimizer

from pyg_oneshot import parallel
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.checkpoint import MANIFEST, Checkpoint, reading
from pyg_oneshot.io.paths import expand_path

KIND = "training-state"


class AnotherRun(InputError):
    """A folder holds the state of a run with other settings or data."""


@dataclass
class History:
    """The (step, dev figure) of every check, and the time that training took."""

    checks: list[tuple[int, float]] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def best_step(self) -> int:
        """The step whose weights were kept: the earliest with the best figure."""
        return max(self.checks, key=lambda check: check[1])[0]

    @property
    def best(self) -> float:
        """The best figure on dev."""
        return max(figure for _, figure in self.checks)


class TrainingState:
    """Keeps the best weights, and mirrors the run to ``folder`` if there is one."""

    def __init__(
        self,
        model: Module,
        optimizers: list[Optimizer],
        identity: dict[str, Any],
        folder: str | Path | None,
    ) -> None:
        frozen = {name for name, p in model.named_parameters() if not p.requires_grad}
        self.weights = {k: v for k, v in model.state_dict().items() if k not in frozen}
        self.optimizers = optimizers
        self.identity = json.loads(json.dumps({**identity, "model": repr(model)}))
        self.folder = folder = None if folder is None else expand_path(folder)
        self.history = History()
        self.best: dict[str, Tensor] = {}
        if folder is not None and (folder / MANIFEST).exists():
            self._resume(folder)

    def record(self, step: int, figure: float, seconds: float) -> None:
        """Note a check on dev."""
        self.history.checks.append((step, float(figure)))
        self.history.seconds = seconds
        if self.history.best_step == step:
            self.best.clear()  # first, because a table of millions of entities is large
            self.best |= {name: value.clone() for name, value in self.weights.items()}
        if self.folder is not None and parallel.rank() == 0:
            self._checkpoint().save(self.folder)

    def restore_best(self) -> None:
        """Put the best weights into the model."""
        for name, value in self.weights.items():
            value.copy_(self.best[name])

    def _checkpoint(self) -> Checkpoint:
        tensors, seen = {}, set()
        for name, value in self.weights.items():  # tied weights cannot be stored as they are
            storage = value.untyped_storage().data_ptr()
            tensors[f"now/{name}"] = value.clone() if storage in seen else value
            seen.add(storage)
        tensors |= {f"best/{name}": value for name, value in self.best.items()}
        for number, optimizer in enumerate(self.optimizers):
            for parameter, slots in optimizer.state_dict()["state"].items():
                for slot, value in slots.items():
                    tensors[f"adam{number}/{parameter}/{slot}"] = torch.as_tensor(value)
        return Checkpoint(KIND, self.identity, tensors, card=asdict(self.history))

    def _resume(self, folder: str | Path) -> None:
        saved = Checkpoint.load(folder, KIND)
        if changed := [
            key for key in self.identity if saved.settings.get(key) != self.identity[key]
        ]:
            raise AnotherRun(
                f"{folder} holds a run with another {' and '.join(changed)}: "
                "choose another folder, or delete that one to start again (--overwrite)"
            )
        with reading(folder):
            for name, value in self.weights.items():
                value.copy_(saved.tensors[f"now/{name}"])
                self.best[name] = saved.tensors[f"best/{name}"]
            for number, optimizer in enumerate(self.optimizers):
                slots: dict[int, dict[str, Any]] = {}
                for key, value in saved.tensors.items():
                    if key.startswith(f"adam{number}/"):
                        _, parameter, slot = key.split("/")
                        plain = value.item() if slot == "step" else value
                        slots.setdefault(int(parameter), {})[slot] = plain
                optimizer.load_state_dict({**optimizer.state_dict(), "state": slots})
            checks = [(step, figure) for step, figure in saved.card["checks"]]
            self.history = History(checks, saved.card["seconds"])

"""The one episodic training loop."""

import logging
import time
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import Embedding, Module
from torch.nn.parallel import DistributedDataParallel

from pyg_oneshot import parallel
from pyg_oneshot.errors import InputError
from pyg_oneshot.progress import create_progress_bar
from pyg_oneshot.training.state import History, TrainingState

# Losses are read back this seldom, so that a GPU need not wait for the host in between.
_REPORT_EVERY = 20

log = logging.getLogger(__name__)


class Objective(Protocol):
    """What to learn: the episodes, their loss, and the check on held-out relations."""

    def loss(self, model: Any) -> Tensor:
        """Draw one episode with torch's global generator, and return its loss."""

    def validate(self, model: Any) -> float:
        """A figure on dev relations; higher is better."""

    def identity(self) -> str:
        """Text that changes with the data or the episodes, so no run resumes on other ones."""


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train with Adam.

    Args:
        steps: Steps in all.
        learning_rate: Adam's step size.
        check_every: Steps between checks on dev; the start and the end are checked too.
        warmup: Steps over which the rate rises from zero.
        decay: Whether the rate then falls linearly to zero.
        weight_decay: Decoupled weight decay of the dense parameters.
        seed: Decides the episodes and dropout.
        episodes: Episodes averaged in a step; by default one for each process of a ``torchrun``.
    """

    steps: int = 300
    learning_rate: float = 0.005
    check_every: int = 50
    warmup: int = 0
    decay: bool = False
    weight_decay: float = 0.0
    seed: int = 0
    episodes: int | None = None

    def __post_init__(self) -> None:
        counts = (self.steps, self.check_every, 1 if self.episodes is None else self.episodes)
        if min(counts) < 1 or self.learning_rate <= 0 or self.seed < 0:
            raise InputError(
                "steps, check_every, episodes and learning_rate must be above 0, and seed not below"
            )

    def rate(self, step: int) -> float:
        """The learning rate of a step, counted from 1."""
        rise = min(1.0, step / self.warmup) if self.warmup else 1.0
        fall = 1 - (step - 1) / self.steps if self.decay else 1.0
        return self.learning_rate * rise * fall


def train(
    model: Module,
    objective: Objective,
    schedule: Schedule,
    *,
    keep: Literal["best", "last"] = "best",
    resume: str | Path | None = None,
    progress: bool = True,
) -> History:
    """Train ``model`` in place, and leave it in eval mode with the weights that did best on dev.

    Args:
        model: Parameters that do not require gradients stay as they are. Its ``paces``, if it has
            any, map the name of a part to that part's share of the learning rate.
        objective: The episodes and the check.
        schedule: Steps, rate and seed.
        keep: ``"last"`` keeps the last weights instead, where dev is too small to choose by.
        resume: A folder that gets the state at every check. The same call after a kill goes on
            from there, to the result that it would have had.
        progress: Whether to show a bar on standard error.
    """
    episodes = schedule.episodes or parallel.count()
    if episodes % parallel.count():
        raise InputError(f"{parallel.count()} processes cannot share {episodes} episodes a step")
    schedule, optimizers = replace(schedule, episodes=episodes), _optimizers(model, schedule)
    identity = {"schedule": asdict(schedule), "objective": objective.identity()}
    state = TrainingState(model, optimizers, identity, resume)
    history = state.history
    started = time.perf_counter() - history.seconds

    def check(step: int) -> None:
        model.eval()
        with torch.no_grad(), _seeded(model, schedule.seed, 0):
            figure = objective.validate(model)
        state.record(step, figure, time.perf_counter() - started)
        model.train()

    stepper: Module = _Stepper(model, objective, schedule.seed, episodes)
    if parallel.count() > 1:
        stepper = DistributedDataParallel(stepper, find_unused_parameters=True)
    if not history.checks:
        check(0)
    model.train()
    done, losses = history.checks[-1][0], []
    is_reporting = progress and parallel.rank() == 0
    with create_progress_bar(
        total=schedule.steps, initial=done, desc="training", enabled=is_reporting
    ) as bar:
        for step in range(done + 1, schedule.steps + 1):
            loss = stepper(step)
            model.zero_grad()
            loss.backward()
            for optimizer in optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = schedule.rate(step) * group.get("pace", 1)
                optimizer.step()
            losses.append(loss.detach())
            due = step % schedule.check_every == 0 or step == schedule.steps
            if due or len(losses) == _REPORT_EVERY:
                mean, losses = _finite_mean(torch.stack(losses).cpu(), step, schedule), []
                if due:
                    check(step)
                    if is_reporting and bar.disable:
                        metrics = f"loss {mean:.3f}, best dev {history.best:.3f}"
                        log.info(f"step {step} of {schedule.steps}: {metrics}")
                bar.set_postfix(loss=f"{mean:.3f}", best_dev=f"{history.best:.3f}", refresh=False)
            bar.update()
    if keep == "best":
        state.restore_best()
        if not history.best_step:
            log.warning(
                f"Training kept the starting weights: no later check beat {history.best:.3f}."
            )
    model.eval()
    return history


class _Stepper(Module):
    """This process's share of a step, as a module for ``DistributedDataParallel`` to wrap."""

    def __init__(self, model: Module, objective: Objective, seed: int, episodes: int) -> None:
        super().__init__()
        self.model, self.objective, self.seed = model, objective, seed
        self.own = range(parallel.rank(), episodes, parallel.count())

    def forward(self, step: int) -> Tensor:
        losses = []
        for episode in self.own:
            with _seeded(self.model, self.seed, step, episode):
                losses.append(self.objective.loss(self.model))
        return torch.stack(losses).mean()


def _finite_mean(losses: Tensor, step: int, schedule: Schedule) -> float:
    """The mean of the latest losses, or the error that names the first that is not finite."""
    if len(bad := (~losses.isfinite()).nonzero()):
        raise InputError(
            f"training stopped at step {step - len(losses) + 1 + int(bad[0])}: the loss is "
            f"{losses[bad[0]].item()}; try a learning rate below {schedule.learning_rate:g}"
        )
    return losses.mean().item()


def _seeded(model: Module, *seeds: int) -> AbstractContextManager[None]:
    # An episode follows from its numbers, so a resumed run needs no generator state, and it does
    # not matter which process takes it.
    seed = int(np.random.SeedSequence(seeds).generate_state(1)[0])
    return parallel.seeded(seed, next(model.parameters()).device)


def _optimizers(model: Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    # Large tables update only the rows that an episode touched.
    tables = {m.weight for m in model.modules() if isinstance(m, Embedding) and m.sparse}
    trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
    dense: dict[float, list[Tensor]] = {}
    for name, p in trained.items():
        if p not in tables:
            dense.setdefault(getattr(model, "paces", {}).get(name.split(".")[0], 1), []).append(p)
    sparse = [p for p in trained.values() if p in tables]
    optimizers: list[torch.optim.Optimizer] = []
    if dense:
        groups = [{"params": params, "pace": pace} for pace, params in dense.items()]
        optimizers.append(torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True))
    if sparse:
        optimizers.append(torch.optim.SparseAdam(sparse))
    return optimizers

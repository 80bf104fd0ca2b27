"""What a text model is, and how it is trained."""

from dataclasses import dataclass, field, replace

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.text.hub import BERT, MINILM, MINILM_12
from pyg_oneshot.training import Schedule

PAIR_MODELS = (
    "bert-pair",
    "conceptfere",
    "conceptfere-simple",
    "conceptfere-no-attention",
    "conceptfere-no-fusion",
)
ARCHITECTURES = ("prototype", "td-proto", *PAIR_MODELS)


@dataclass(frozen=True)
class TextSettings:
    """All that is needed to build a text model.

    Args:
        architecture: ``"prototype"`` or ``"td-proto"``, which encode each sentence once, or one
            of ``PAIR_MODELS``.
        encoder: A Hugging Face name or folder, with safetensors weights.
        rank: That of the adapter on the frozen encoder; 0 trains the whole encoder.
        window: The most tokens read of one sentence, if the encoder takes as many.
        concepts: The most concepts read of one entity.
        head: The prototype model's ``"fixed"`` (cosine) or ``"learned"`` metric.
        gate_threshold: The attention that a concept needs to pass ConceptFERE's gate.
        concept_vectors: A word2vec text file for ConceptFERE; by default the frozen encoder.
        concept_match: Whether ConceptFERE's logit has a term for how alike the example's and
            the query's chosen concepts are. Not in the paper.
        revision: The encoder's commit on the hub. A checkpoint always records it, or for a folder
            the hash of its weights.
    """

    architecture: str = "prototype"
    encoder: str = MINILM
    rank: int = 24
    window: int = 256
    concepts: int = 2
    head: str = "fixed"
    gate_threshold: float = 0.7
    concept_vectors: str | None = None
    # A run's identity has these settings in it, and most runs do not depend on this one.
    concept_match: bool = field(default=True, repr=False)
    revision: str | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        _check_choice("architecture", self.architecture, ARCHITECTURES)
        _check_choice("head", self.head, ("fixed", "learned"))
        if (self.architecture, self.head) == ("td-proto", "learned"):
            raise InputError("td-proto has only the fixed head")
        if self.rank < 0 or self.window < 32 or self.concepts < 1:
            raise InputError("rank must be at least 0, window at least 32 and concepts at least 1")
        if not 0 <= self.gate_threshold <= 1:
            raise InputError(f"gate_threshold must be from 0 to 1, not {self.gate_threshold}")


@dataclass(frozen=True)
class Recipe:
    """A model with its episodes and schedule.

    Args:
        settings: The model.
        schedule: Steps, rate and seed.
        ways: Relations in an episode, or as many as there are.
        shots: Support sentences of each relation.
        queries: Query sentences of each relation.
        concept_dropout: The share of sentences shown without concepts, so that none are needed.
        dev_episodes: Episodes in one check on the dev relations.
    """

    settings: TextSettings = field(default_factory=lambda: TextSettings(encoder=MINILM_12, rank=12))
    schedule: Schedule = field(
        default_factory=lambda: Schedule(400, 7e-4, 400, 20, decay=True, weight_decay=1.0)
    )
    ways: int = 24
    shots: int = 1
    queries: int = 2
    concept_dropout: float = 0.5
    dev_episodes: int = 4000

    @classmethod
    def preset(cls, name: str = "default", architecture: str | None = None) -> Recipe:
        """``"default"``, for a CPU, or ``"paper"``: ConceptFERE on all of bert-base, for a GPU."""
        _check_choice("preset", name, ("default", "paper"))
        settings = TextSettings(architecture or ("conceptfere" if name == "paper" else "prototype"))
        if name == "default" and settings.architecture not in PAIR_MODELS:
            return cls() if settings.architecture == "prototype" else cls(settings)
        schedule = Schedule(400, 1e-3, 400, 20, decay=True)
        pairs = cls(settings, schedule, ways=5, queries=1, concept_dropout=0.0, dev_episodes=20)
        if name == "default":
            return pairs
        return replace(
            pairs,
            settings=replace(settings, encoder=BERT, rank=0, window=128),
            schedule=Schedule(30_000, 2e-5, 2000, 300, decay=True, weight_decay=0.01),
            dev_episodes=1000,
        )

    @classmethod
    def continuing(cls, settings: TextSettings) -> Recipe:
        """A short, gentle run, for a model that is trained already."""
        recipe = cls.preset(architecture=settings.architecture)
        rate = 5e-4 if settings.rank else 2e-5
        return replace(recipe, settings=settings, schedule=Schedule(200, rate, 50, 10, decay=True))


def _check_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"unknown {what} {shown(value)}: use one of {', '.join(choices)}")

"""The graphs that the shipped weights are trained on: their files, licences, names and types."""

import ast
import csv
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pooch

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.datasets.download import fetch, locate
from pyg_oneshot.io.triples import read_triples

GITHUB = "https://raw.githubusercontent.com"
CONVE = f"{GITHUB}/TimDettmers/ConvE/f3c0eb286025410fa5b4c04696c918264163d0ca"
CODEX = f"{GITHUB}/tsafavi/codex/3132e426c2a6b643b70bad679905a3a6270be440/data"
KG_BERT = f"{GITHUB}/yao8839836/kg-bert/f3f260309c5e2986467a66e0e68fa7f53b1a150e/data"
KELPIE = f"{GITHUB}/rbarile17/kelpiePP/f5bca0331e02f7b334957d660bbab76adf25be08/data"
BIQUE = f"{GITHUB}/guojiapub/BiQUE/548de69f803f541b30fc4ab27c6d25632f1a7bf7/src_data"
EPKG = f"{GITHUB}/amzn/ss-aga-kgc/2f67eaaff3745603ed42ad1a84d7f14b426bd7e9/EPKG_DATA"
PYKEEN = f"{GITHUB}/pykeen/pykeen/05c7bbb20c952f3e5e958e694344ace4005b1bbb/src/pykeen/datasets"
# A product's name is a whole advertisement, whose start says what it is.
_LONGEST_NAME = 60


@dataclass(frozen=True)
class File:
    """A file, by where it is kept under the data folder, its address and its sha256."""

    path: str
    url: str
    sha256: str

    def fetched(self) -> Path:
        folder, _, name = self.path.rpartition("/")
        path = locate(folder) / name
        if not path.exists():
            if self.url.endswith(".tar.gz"):
                pooch.retrieve(self.url, None, path=path.parent, processor=pooch.Untar(None, "."))
            else:
                pooch.retrieve(self.url, self.sha256, name, path.parent)
        fetch(path.parent, self.url, {name: self.sha256})
        return path


@dataclass(frozen=True)
class Source:
    """A graph's triples, and a file of names or types with the function that reads it."""

    credit: str
    licence: str
    triples: list[File]
    described: dict[File, Callable[[Path], dict]] = field(default_factory=dict)


def files(folder: str, url: str, checksums: dict[str, str]) -> list[File]:
    whole = url.endswith(".tar.gz")
    return [
        File(f"{folder}/{name}", url if whole else f"{url}/{name}", checksum)
        for name, checksum in checksums.items()
    ]


def _names(path: Path, longest: int | None = None) -> dict:
    rows = (line.split("\t") for line in path.read_text("utf-8").split("\n") if line)
    return {"names": {row[0]: row[1][:longest] for row in rows}}


def _classes(path: Path) -> dict:
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["classes"].startswith("{")]
    return {"types": {row["entity"]: sorted(ast.literal_eval(row["classes"])) for row in rows}}


SOURCES = {
    "fb15k-237": Source(
        "Toutanova and Chen 2015, from Freebase",
        "CC BY 2.5",
        files(
            "fb15k-237",
            f"{CONVE}/FB15k-237.tar.gz",
            {
                "train.txt": "6e4c2782169af21e9743f3b1d200886f5d595bf6bc504ec1351720949c5cdfae",
                "valid.txt": "cf6309010852f6a8d47a45df830a426415d1ee6f7a3970a8376ff1fb81db4a5c",
                "test.txt": "5711cf41623ceb4eacc50eb6108a3ca6565c7492e3caaf82a3e355cc660d1574",
            },
        ),
        {
            File(
                "fb15k/entity2text.txt",
                f"{KG_BERT}/FB15K/entity2text.txt",
                "16beedcfad3d32696e8b0b98cfa0f5eeb144f5142225f227a64fd9ce37447da5",
            ): _names
        },
    ),
    "codex-m": Source(
        "Safavi and Koutra 2020, from Wikidata",
        "MIT",
        files(
            "codex-m",
            f"{CODEX}/triples/codex-m",
            {
                "train.txt": "d99c3437ab51690391a26d96976adf6e5494dba7ef6902e77000551bfa566556",
                "valid.txt": "11c323096367354940846b9ed940c5dabddc1d20a70474222babe7e7fd28b28d",
                "test.txt": "0575ce05e4ce915e395bb4f708e8df9547989dd4c8c71407cbfd78c19daffcf7",
            },
        ),
        {
            File(
                "codex-m/entity2types.json",
                f"{CODEX}/types/entity2types.json",
                "9c3797961498fc312a6d62c798b250c3ad501578a8ac07c0829a2862c627a878",
            ): lambda path: {"types": json.loads(path.read_bytes())}
        },
    ),
    "wn18rr": Source(
        "Dettmers et al. 2018, from WordNet",
        "WordNet's",
        files(
            "wn18rr",
            f"{CONVE}/WN18RR.tar.gz",
            {
                "train.txt": "038612e783c215ee5f3ca9fbfca27b8d0739be1028fe4ee7c174aecf0b83d5df",
                "valid.txt": "453ce7202afa58094a04d2b1560ee2b02660f1c260b32ce6651c8ccedd1028ab",
                "test.txt": "0383bceaaa1096cf3c03ec021ed0048068e2355dbfc0239b292cefdac821cec5",
            },
        ),
    ),
    "dbpedia50": Source(
        "Shi and Weninger 2018, from DBpedia",
        "DBpedia's, CC BY-SA 3.0",
        files(
            "graphs/dbpedia50",
            f"{KELPIE}/DB50K",
            {
                "train.txt": "ba1f7b273cceb7be8f89035bd196c5b886a97ff1b284b9051f4b1b150796b56a",
                "valid.txt": "52596c55556feef57b64e73028fc36f73c457fae58835c66034a50419efaa03d",
                "test.txt": "69a7d6303846bd09a63b9fa713f650d040cfca9cd9124fb8c413cd0eaba96d59",
            },
        ),
        {
            File(
                "graphs/dbpedia50/entities.csv",
                f"{KELPIE}/DB50K/entities.csv",
                "12dcdace125f69b695feadda0769596e9de12546111c209416380fe99ae0bfd6",
            ): _classes
        },
    ),
    "db100k": Source(
        "Ding et al. 2018, from DBpedia",
        "DBpedia's, CC BY-SA 3.0",
        files(
            "graphs/db100k",
            f"{KELPIE}/DB100K",
            {
                "valid.txt": "e623aa2179a31194a849d90d450f33b1b3ba62fbafebde02ccbd145a8b3dbf9c",
                "test.txt": "24c20037dad538872890673b31b4d5232dae8902c170131433b1c57dd3c9063c",
            },
        ),
        {
            File(
                "graphs/db100k/entities.csv",
                f"{KELPIE}/DB100K/entities.csv",
                "3469099217720ca162eb9c33caf4de5bdc56161d852328463312a53faf5411f8",
            ): _classes
        },
    ),
    "yago4": Source(
        "Pellissier Tanon, Weikum and Suchanek 2020",
        "YAGO's, CC BY-SA 3.0",
        files(
            "graphs/yago4",
            f"{KELPIE}/YAGO4-20",
            {
                "valid.txt": "b2e250dedc269145cb207c85a786cff89a97a878b70a16c27e4d8cd141f89a8a",
                "test.txt": "db539bbbddc038f842740d2e5dae99720322438f583706b065ca7c9efce7d7b3",
            },
        ),
    ),
    "conceptnet100k": Source(
        "Li et al. 2016, from ConceptNet",
        "ConceptNet's, CC BY-SA 4.0",
        files(
            "graphs/conceptnet100k",
            f"{BIQUE}/conceptnet-100k",
            {
                "train": "ab1f9d757f166a5344c0e1dde4cf47af012a99a64710cece43c5c926963d228f",
                "valid": "7d3feaae5f98bfa5061ec287b4623c5922580b90f910d6c90c629ac109c4adff",
                "test": "c90350c5b564c83b17d155328dcd3697165dc03718fc2134d017abf6d85e7740",
            },
        ),
    ),
    "epkg_es": Source(
        "Huang et al. 2022",
        "CDLA-Permissive 2.0",
        [
            File(
                "graphs/epkg_es/kg-es.tsv",
                f"{EPKG}/kg/es.tsv",
                "49b2ab39e053e7f56a8d7f24669bcb9a83317f88da12c49f97f0e52648de29f7",
            )
        ],
        {
            File(
                "graphs/epkg_es/entity-es.tsv",
                f"{EPKG}/entity/es.tsv",
                "dbe530f762915f7dcac4ea6f25cc5dc6ab33b0e17fb2d2a40c6bbe4e1770fcf3",
            ): lambda path: _names(path, _LONGEST_NAME)
        },
    ),
    "kinship": Source(
        "Denham 1973, as PyKEEN has it",
        "PyKEEN's, MIT",
        files(
            "graphs/kinship",
            f"{PYKEEN}/kinships",
            {
                "train.txt": "738612111a6acf0e39662bde24c7e72a4d1edf20931beea077da367dda689731",
                "valid.txt": "c56f8630a583178b1e569f11a64aa535ae1ce0b0912d8b1e24716be2b37f04da",
                "test.txt": "05e5733265761d55be9c05bfaff5a8d0808df46f9c1e9d66cc3f2fe114e43d88",
            },
        ),
    ),
}


def read(name: str) -> KnowledgeGraph:
    """One of ``SOURCES``, with its names and types. Missing files are downloaded."""
    source, described = SOURCES[name], {}
    triples = (t for file in source.triples for t in read_triples(file.fetched(), header=False))
    graph = KnowledgeGraph.from_triples(triples)
    for file, reader in source.described.items():
        described |= reader(file.fetched())
    return KnowledgeGraph(graph.entities, graph.relations, graph.facts, **described)

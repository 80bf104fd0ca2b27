"""Few-shot relation classification on FewRel, with the shipped adapter or a model trained here.

python examples/fewrel.py
python examples/fewrel.py --train conceptfere --concepts concepts.json
"""

import argparse
from dataclasses import replace

from pyg_oneshot.datasets import FewRel
from pyg_oneshot.parallel import usable_device
from pyg_oneshot.text import Concepts, Corpus, Evaluator, Recipe, fit, load_model
from pyg_oneshot.text.settings import ARCHITECTURES

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--train", choices=ARCHITECTURES, help="default: use the shipped adapter")
parser.add_argument("--steps", type=int, default=200)
parser.add_argument("--concepts", help="JSON, or Concept Graph's file")
parser.add_argument("--sentences", type=int, default=100, help="tested of each relation's 700")
parser.add_argument("--device", default="cpu", help="cpu (default) or cuda")
args = parser.parse_args()

data, concepts, device = FewRel(), Concepts(args.concepts), usable_device(args.device)
if args.train:
    recipe = Recipe.preset("default", args.train)
    recipe = replace(recipe, schedule=replace(recipe.schedule, steps=args.steps))
    parts = map(concepts.annotate_corpus, (data.train, data.dev))
    model = fit(*parts, recipe, device=device)
else:
    model = load_model().to(device)

sentences = {relation: found[: args.sentences] for relation, found in data.test.sentences.items()}
test = concepts.annotate_corpus(Corpus(sentences, data.test.descriptions))
evaluator = Evaluator(model, test, progress=True)
for descriptions in sorted({False, evaluator.has_descriptions}):
    accuracy, margin = evaluator.run(5, 1, episodes=400, descriptions=descriptions).accuracy()
    given = "examples and descriptions" if descriptions else "examples"
    print(f"5-way 1-shot accuracy from {given}: {accuracy:.1%} +- {margin:.1%}")

"""Runs in TextAttack's environment, and imports nothing of InterroLang. Each message is a line of JSON.

It reads {recipe, texts, label, budget}, writes {try: texts} for every batch and reads their probabilities, and ends
with {found: texts}.
"""

import json
import os
import sys
from collections import OrderedDict
from functools import cache
from typing import Any

# The libraries print, also from native code, so the messages get a descriptor of their own.
_pipe = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

import numpy as np  # noqa: E402
import textattack  # noqa: E402

_RECIPES = {"deepwordbug": "DeepWordBugGao2018", "pwws": "PWWSRen2019", "pruthi": "Pruthi2019"}


def _send(**message: Any) -> None:
    print(json.dumps(message), file=_pipe, flush=True)


class _PipedModel(textattack.models.wrappers.ModelWrapper):  # type: ignore[misc]
    model = None

    def __call__(self, inputs: list[Any]) -> Any:
        _send(**{"try": [[texts] if isinstance(texts, str) else list(texts) for texts in inputs]})
        return np.array(json.loads(sys.stdin.readline()))


@cache
def _recipe(name: str) -> Any:
    attack = getattr(textattack.attack_recipes, _RECIPES[name]).build(_PipedModel())
    attack.goal_function.batch_size = 256
    return attack


def _attack(recipe: str, texts: list[str], label: int, budget: int) -> list[str]:
    attack = _recipe(recipe)
    attack.clear_cache()
    attack.goal_function.query_budget = budget
    textattack.shared.utils.set_seed(0)
    result = attack.attack(OrderedDict((f"text{field}", text) for field, text in enumerate(texts)), label)
    found = result.perturbed_result.attacked_text.tokenizer_input
    return [found] if isinstance(found, str) else list(found)


if __name__ == "__main__":
    if "--check" in sys.argv:
        from nltk.corpus import wordnet

        wordnet.synsets("word")
        _recipe("pwws")
    for line in sys.stdin:
        _send(found=_attack(**json.loads(line)))

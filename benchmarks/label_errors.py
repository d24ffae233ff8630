"""Planted label errors, as found by `suspects` and by the loss: `python benchmarks/label_errors.py MODEL FILE`."""

import argparse
import random

import numpy as np

from interrolang import Agent
from interrolang.cli.source import quieten_libraries

SHARE, SEEDS = 0.1, 20


def planted(rows, classes, seed):
    chance = random.Random(seed)
    flipped = set(chance.sample(range(len(rows)), round(SHARE * len(rows))))
    labels = [
        chance.choice([name for name in classes if name != row.gold]) if at in flipped else row.gold
        for at, row in enumerate(rows)
    ]
    return labels, flipped


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model")
    options.add_argument("data")
    options.add_argument("--train")
    options = options.parse_args()
    quieten_libraries()
    agent = Agent(options.model, options.data, train=options.train)
    rows, model = agent.workspace.data.test, agent.workspace.model
    probabilities = model.probabilities([row.texts for row in rows])
    shares = []
    for seed in range(SEEDS):
        labels, flipped = planted(rows, model.classes, seed)
        noisy = agent.conversation()
        for name in model.classes:
            if ids := [str(rows[at].id) for at in flipped if labels[at] == name]:
                noisy.ask(f'id {", ".join(ids)} | relabel class="{name}"')
        suspects = [item["id"] for item in noisy.ask(f"suspects top={len(flipped)}").results[0]["items"]]
        of_label = probabilities[np.arange(len(rows)), [model.classes.index(label) for label in labels]]
        by_loss = [rows[at].id for at in np.argsort(of_label)[: len(flipped)]]
        wanted = {rows[at].id for at in flipped}
        shares.append([len(wanted & set(found)) / len(wanted) for found in (suspects, by_loss)])
    ours, loss = np.mean(shares, axis=0)
    print(f"Of {len(flipped)} planted errors among as many suspects: {ours:.1%}. By loss: {loss:.1%}.")


if __name__ == "__main__":
    main()

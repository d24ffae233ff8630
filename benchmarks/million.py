"""Indexes a large file, then checks filters and similarity search on it: `python benchmarks/million.py [ROWS]`."""

import csv
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import driving
import numpy as np
from corpora import write_stand_in, write_texts
from sentence_transformers import SentenceTransformer

from interrolang.cli.source import quieten_libraries

WIDTH = 384
"""As the default encoder's, so that the index has its real size."""


def main(count, folder):
    quieten_libraries()
    os.environ["INTERROLANG_CACHE"] = str(folder / "cache")
    data, config = write_texts(folder / "data.csv", count), folder / "config.toml"
    model, encoder = write_stand_in(folder / "model", layers=1), write_stand_in(folder / "encoder", WIDTH, layers=0)
    config.write_text(f"model = '{model}'\nsimilarity_model = '{encoder}'\ndata = '{data}'\n")
    started = time.perf_counter()
    with driving.running("index", "--config", config) as process:
        assert f"{count:,} texts" in process.stdout.readline()
    size = sum(path.stat().st_size for path in (folder / "cache").iterdir())
    print(f"index: {time.perf_counter() - started:.0f} s, {size / 1e6:,.0f} MB on disk")

    with Path(data).open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    queries = ["count", 'contains "plot" | count', f"id {count - 1} | predict", "wrong | count", "score"]
    results, started = {}, time.perf_counter()
    with driving.command_line("--config", config) as (ask, pid):
        for query in [*queries, "id 8 | similar", "id 9 | similar"]:
            results[query] = ask(query)["results"][0]
            print(f"{query}: {time.perf_counter() - started:.2f} s, peak {driving.peak_megabytes(pid):,.0f} MB")
            started = time.perf_counter()

    assert results['contains "plot" | count']["count"] == sum(bool(re.search(r"\bplot\b", text)) for text in texts)
    assert results["wrong | count"]["count"] == count - results["score"]["correct"]
    matches = results["id 9 | similar"]["items"][0]["matches"]
    # The matches must beat all of a large sample, embedded without the cache.
    ids = [9, *(match["id"] for match in matches), *range(10, count, 50)]
    vectors = SentenceTransformer(encoder).encode([texts[id] for id in ids], normalize_embeddings=True)
    scores = dict(zip(ids[1:], vectors[1:] @ vectors[0], strict=True))
    assert np.allclose(sorted(scores.values())[:-4:-1], [match["score"] for match in matches], atol=1e-4)
    print("The counts and the matches agree with a direct computation.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(folder))

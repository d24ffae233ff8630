"""A pass over a dataset, against the transformers pipeline: `python benchmarks/speed.py`."""

from common import MODEL, REVIEWS, SENTENCES, run, sample, timed

from interrolang import Agent


def predict(peer):
    for name, count in ((SENTENCES, 872), (REVIEWS, 64)):
        yield f"{count} of {name}: {compare(peer, sample(name, count))}"


def compare(peer, texts):
    expected, theirs = timed(lambda: peer(texts, batch_size=32))
    _, theirs_sorted = timed(lambda: peer(sorted(texts, key=len), batch_size=32))
    chat = Agent(MODEL, {"text": texts}).conversation()
    chat.ask('text "Warming up." | predict')
    items, seconds = timed(lambda: chat.ask("predict").results[0]["items"])
    gap = max(abs(item["probabilities"][e["label"]] - e["score"]) for item, e in zip(items, expected, strict=True))
    return (
        f"{seconds:.2f} s; {theirs / seconds:.1f} times the pipeline, {theirs_sorted / seconds:.1f} times the pipeline "
        f"on sorted texts; largest difference {gap:.0e}"
    )


if __name__ == "__main__":
    run(predict)

import json
import shutil

import pytest
from conftest import TOY_ROWS, result_of
from tiny_models import tiny

from interrolang import Agent, InterroLangError
from interrolang.indexing.filling import fill_cache
from interrolang.progress import Progress

QUERIES = ("predict", "id 1 | attribute", "id 1 | attribute method=integrated_gradients", "important")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("INTERROLANG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def started(model, rows=TOY_ROWS, **settings):
    """An agent, and a list that gets the size of each batch that its model runs."""
    agent, batches = Agent(model, rows, classes="negative,positive", **settings), []
    agent.workspace.model._model.register_forward_hook(lambda _, __, outputs: batches.append(len(outputs.logits)))
    return agent, batches


def test_after_a_restart_nothing_is_computed_twice_and_a_changed_row_is(tiny_folder, cache):
    (first, _), (second, batches) = started(tiny_folder), started(tiny_folder)
    assert [result_of(first, query) for query in QUERIES] == [result_of(second, query) for query in QUERIES]
    assert batches == []
    changed, batches = started(tiny_folder, [{**TOY_ROWS[0], "text": "another film"}, *TOY_ROWS[1:]])
    assert (
        result_of(changed, "predict")["items"][0]["probabilities"]
        != result_of(first, "predict")["items"][0]["probabilities"]
    )
    assert batches == [1]


def test_a_changed_model_gets_no_stale_answer(tiny_folder, cache, tmp_path):
    shutil.copytree(tiny_folder, tmp_path / "own")
    model, tokenizer = tiny("bert", classes=2)
    before = [result_of(started(source, tokenizer=tokenizer)[0], "predict") for source in (tmp_path / "own", model)]
    model.classifier.bias.data[0] += 1
    model.save_pretrained(tmp_path / "own")
    after = [result_of(started(source, tokenizer=tokenizer)[0], "predict") for source in (tmp_path / "own", model)]
    assert before[0] == before[1] != after[0] == after[1]


def test_what_a_visitor_types_or_teaches_stays_off_the_disk(tiny_folder, cache):
    agent, _ = started(tiny_folder)
    chat = agent.conversation()
    assert chat.ask('text "my secret" | predict | attribute | important').status == "ok"
    assert not cache.exists()
    before = result_of(agent, "predict")
    assert chat.ask("id 0..3 | learn | predict").status == "ok"
    assert result_of(started(tiny_folder)[0], "predict") == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:5000],
        lambda data: b"x" * len(data),
        lambda data: data[:8000] + bytes(b ^ 1 for b in data[8000:8192]) + data[8192:],
    ],
)
def test_a_damaged_cache_is_rebuilt(tiny_folder, cache, damage):
    expected = [item["probabilities"]["positive"] for item in result_of(started(tiny_folder)[0], "predict")["items"]]
    (file,) = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    for is_rebuilt in (False, True):
        agent, batches = started(tiny_folder)
        got = [item["probabilities"]["positive"] for item in result_of(agent, "predict")["items"]]
        assert (got, batches == []) == (pytest.approx(expected, abs=1e-6), is_rebuilt)


def test_the_cap_drops_the_oldest_results_and_no_other_file(tiny_folder, cache, monkeypatch):
    cache.mkdir()
    for name in (f"predictions-{'0' * 24}.cache", "mine.cache"):
        (cache / name).write_bytes(b"0" * 2_000_000)
    monkeypatch.setenv("INTERROLANG_CACHE_MB", "1")
    result_of(started(tiny_folder)[0], "predict")
    assert sorted(path.stat().st_size > 1e6 for path in cache.iterdir()) == [False, True]
    assert (cache / "mine.cache").exists()


def test_a_cache_that_cannot_be_written_costs_only_time(tiny_folder, cache):
    cache.write_text("in the way")
    agent, _ = started(tiny_folder)
    assert result_of(agent, "predict")
    with pytest.raises(InterroLangError, match="cannot be written"):
        fill_cache(agent.workspace)


def test_index_resumes_where_work_was_stopped(tiny_folder, cache):
    rows, progress = [{"text": f"film number {at} " * 3} for at in range(300)], Progress()
    stopped, done = started(tiny_folder, rows)
    stopped.workspace.model._model.register_forward_hook(lambda *_: setattr(progress, "stop_requested", True))
    assert "Stopped" in stopped.conversation().ask("predict", progress).text
    indexing, rest = started(tiny_folder, rows)
    assert "300 texts" in fill_cache(indexing.workspace)
    assert (0 < sum(done) < 300, sum(done) + sum(rest)) == (True, 300)
    later, batches = started(tiny_folder, rows)
    assert json.dumps([result_of(later, "predict"), result_of(later, "map")])
    assert (batches, "_model" in vars(later.workspace.sentence_encoder)) == ([], False)

import numpy as np
import pytest
import torch
import transformers
from conftest import DEMO_MODEL, TOY_ROWS, result_of, shared_file
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tiny_models import tiny

from interrolang import Agent, InterroLangError
from interrolang.query.filters import OwnText

TEXTS = [
    "Isn't this 🎬 overacted?",
    "so slow, so very slow",
    "Fine.",
    "The U.K. cut didn't cost $4.99 (yet).",
    "a </s> b",
]


@pytest.mark.parametrize("pairs", [False, True])
def test_batched_probabilities_equal_the_pipelines(saved, pairs):
    folder, model, tokenizer = saved
    data = {"premise": TEXTS, "hypothesis": TEXTS[::-1]} if pairs else {"text": TEXTS}
    pipeline = transformers.pipeline("text-classification", model, tokenizer=tokenizer, top_k=None, device="cpu")
    for item in result_of(Agent(folder, data), "predict")["items"]:
        expected = pipeline([dict(zip(["text", "text_pair"], item["texts"], strict=False))])[0]
        assert item["probabilities"] == pytest.approx({entry["label"]: entry["score"] for entry in expected}, abs=1e-4)


@pytest.mark.parametrize("texts", [(TEXTS[0],), (TEXTS[3], TEXTS[1])])
def test_attributions_are_for_whole_words_and_sum_to_the_change_of_the_logit(saved, texts):
    folder, model, tokenizer = saved
    (item,) = result_of(Agent(folder), f"{OwnText(texts)} | attribute class=LABEL_1 method=integrated_gradients")[
        "items"
    ]
    for field, text in enumerate(texts):
        own = [
            (word, span)
            for word, span, at in zip(item["words"], item["spans"], item["fields"], strict=True)
            if at == field
        ]
        assert all(text[start:end] == word for word, (start, end) in own)
        assert "".join(word for word, _ in own) == text.replace(" ", "")
    encoded = tokenizer(*texts, return_tensors="pt")
    is_text = torch.tensor([[field is not None for field in encoded.sequence_ids()]])
    blank_id = tokenizer.eos_token_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id
    # Swapping the embeddings, not the ids, leaves the positions and the pooled token as they are.
    with torch.no_grad():
        real = model(**encoded).logits[0, 1]
        table = model.get_input_embeddings().weight
        text_ids = encoded["input_ids"][is_text].unique()
        kept = table[text_ids].clone()
        table[text_ids] = table[blank_id].clone()
        blank = model(**encoded).logits[0, 1]
        table[text_ids] = kept
    assert sum(item["scores"]) == pytest.approx(float(real - blank), rel=0.1, abs=0.02)


def test_a_long_text_is_cut_and_the_answer_shows_where(saved):
    text = " ".join(f"w{number}" for number in range(900))
    chat = Agent(saved[0], {"text": [text, "short"]}).conversation()
    for query in ("id 0 | predict", "id 0 | attribute", "id 0 | rationale"):
        answer = chat.ask(query)
        assert answer.status == "ok"
        assert "of its 900 words, from “w0 w1" in answer.text
        assert "not read by the model" in answer._repr_html_()
    assert "1 of these texts is longer than the model reads: id 0" in chat.ask("predict").text


def test_among_very_many_texts_the_cut_ones_are_still_named(tiny_folder):
    agent = Agent(tiny_folder, {"text": [*map(str, range(2500)), "word " * 900]})
    assert (
        "At least 1 of these texts is longer than the model reads: id 2500" in agent.conversation().ask("predict").text
    )


def test_a_hundred_classes_fit_on_a_screen():
    model, tokenizer = tiny("bert", classes=100)
    data = {"text": [f"text number {n}" for n in range(300)], "label": [f"label_{n % 100}" for n in range(300)]}
    chat = Agent(model, data, tokenizer=tokenizer).conversation()
    for query in ("about", "labels", "predict", "id 1 | likelihood", "score", "confusion", "mistakes", "modelcard"):
        answer = chat.ask(query)
        assert (answer.status, len(answer.text) < 3000) == ("ok", True), query


def test_the_callers_model_is_left_as_it_was():
    model, tokenizer = tiny("bert")
    model.train().to(torch.bfloat16)
    agent = Agent(model, tokenizer=tokenizer)
    assert result_of(agent, 'text "a fine film" | attribute')["items"]
    assert (model.training, model.dtype, next(model.parameters()).requires_grad) == (True, torch.bfloat16, True)


def test_a_pipeline_is_a_model(reference):
    assert result_of(Agent(reference), 'text "Wonderful." | predict')["items"][0]["label"] == "POSITIVE"


@pytest.mark.parametrize(
    ("options", "name"),
    [({"problem_type": "multi_label_classification"}, "multi-label"), ({"classes": 1}, "regression")],
)
def test_other_heads_are_refused_by_name(options, name):
    model, tokenizer = tiny("bert", **options)
    with pytest.raises(InterroLangError, match=name):
        Agent(model, tokenizer=tokenizer)


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    model, _ = tiny("bert")
    model.save_pretrained(tmp_path / "mute")
    for folder, message in [
        ("mute", "tokenizer"),
        ("none", "Could not load"),
    ]:
        with pytest.raises(InterroLangError, match=message):
            Agent(tmp_path / folder)


def test_remote_code_is_not_run(tmp_path):
    auto_map = '{"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}'
    (tmp_path / "config.json").write_text(f'{{"model_type": "own", "auto_map": {auto_map}}}')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InterroLangError, match="never trusted"):
        Agent(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_scikit_learn_pipeline_serves_all_that_needs_no_gradients():
    texts, labels = [row["text"] for row in TOY_ROWS], [row["label"] for row in TOY_ROWS]
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression(C=10)).fit(texts, labels)
    agent = Agent(pipeline, TOY_ROWS)
    assert result_of(agent, "score")["metrics"]["accuracy"] == pipeline.score(texts, labels)
    (item,) = result_of(agent, 'text "good plot" | attribute class=positive')["items"]
    weights = dict(zip(pipeline[0].get_feature_names_out(), pipeline[1].coef_[0], strict=True))
    assert item["scores"] == pytest.approx([weights["good"], weights["plot"]])
    answer = agent.conversation().ask("id 0 | attribute method=integrated_gradients")
    assert (answer.status, "gradients" in answer.text) == ("unsupported", True)
    with pytest.raises(InterroLangError, match="predict_proba"):
        Agent(make_pipeline(CountVectorizer(), LinearSVC()).fit(texts, labels))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: np.full((len(texts), 3), 0.9), "Multi-label"),
        (lambda texts: np.ones(len(texts)), "Regression"),
        (lambda texts: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_function_that_gives_no_probabilities_is_refused(function, message):
    with pytest.raises(InterroLangError, match=message):
        Agent(function)


def test_score_on_sst2_equals_the_pipelines_accuracy(reference):
    agent = Agent(DEMO_MODEL, shared_file("data/sst2/validation.csv"))
    rows = sorted(agent.workspace.data.test, key=lambda row: len(row.texts[0]))
    expected = reference([row.texts[0] for row in rows], batch_size=32)
    accuracy = np.mean([scores[0]["label"] == row.gold for scores, row in zip(expected, rows, strict=True)])
    assert (len(rows), result_of(agent, "score")["metrics"]["accuracy"]) == (872, accuracy)
    ours = {item["id"]: item["probabilities"] for item in result_of(agent, "predict")["items"]}
    assert max(abs(ours[row.id][s[0]["label"]] - s[0]["score"]) for s, row in zip(expected, rows, strict=True)) < 1e-4


def test_bart_predicts_and_attributes_on_snli_pairs():
    agent = Agent("facebook/bart-large-mnli", shared_file("data/snli/test.csv"), label="none")
    answer = agent.conversation().ask("id 1 | predict | attribute method=input_x_gradient")
    prediction, attribution = (result["items"][0] for result in answer.results)
    assert prediction["label"] == attribution["class"] == "entailment"
    assert set(attribution["fields"]) == {0, 1}
    assert any(attribution["scores"])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_gpu_is_used(demo):
    assert demo.workspace.model.device == "cuda"

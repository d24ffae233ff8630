from itertools import permutations
from types import SimpleNamespace
from typing import get_args

import numpy as np
import pytest
import torch
from captum.attr import DeepLift, InputXGradient, LayerIntegratedGradients, NoiseTunnel, Saliency
from conftest import result_of, toy_agent
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from tiny_models import tiny

from interrolang import Agent
from interrolang.methods.attribution import gradients
from interrolang.methods.attribution.integrated_gradients import integrated_gradients
from interrolang.methods.attribution.masking import key_effects
from interrolang.methods.attribution.scoring import UNSIGNED, Method
from interrolang.methods.changes import without
from interrolang.query.filters import OwnText
from interrolang.words import split_words

TEXT = "so slow , so very slow"


def scores_of(agent, text, arguments=""):
    return np.array(result_of(agent, f'text "{text}" | attribute {arguments}')["items"][0]["scores"])


class FromEmbeddings(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, embeddings):
        return self.model(inputs_embeds=embeddings).logits


@pytest.fixture(scope="module")
def bert():
    # Captum's DeepLIFT knows ReLU and not GELU.
    model, tokenizer = tiny("bert", hidden_act="relu", attn_implementation="eager")
    ids = tokenizer(TEXT, return_tensors="pt")["input_ids"]
    return Agent(model, tokenizer=tokenizer), model, tokenizer, ids


def test_integrated_gradients_agree_with_captum(demo, reference):
    model, tokenizer = reference.model, reference.tokenizer
    captum = LayerIntegratedGradients(lambda ids: model(ids).logits, model.get_input_embeddings())
    for text in ("brilliant , moving , flawless", "so slow , so very slow", "the cast is fine but the plot is a mess"):
        (item,) = result_of(demo, f'text "{text}" | attribute method=integrated_gradients')["items"]
        ids = tokenizer(text, return_tensors="pt")["input_ids"]
        blank = ids.clone()
        blank[0, 1:-1] = tokenizer.pad_token_id
        expected = captum.attribute(ids, blank, target=model.config.label2id[item["class"]], n_steps=200).sum(-1)[
            0, 1:-1
        ]
        assert item["words"] == text.split()
        assert item["scores"] == pytest.approx(expected.tolist(), abs=0.08 * float(expected.abs().max()))


def test_the_other_gradient_methods_agree_with_captum(bert, monkeypatch):
    agent, model, tokenizer, ids = bert
    blank = ids.clone()
    blank[0, 1:-1] = tokenizer.pad_token_id
    real, blank = (model.get_input_embeddings()(some).detach().requires_grad_() for some in (ids, blank))
    forward = FromEmbeddings(model)
    expected = {
        "gradient": Saliency(forward).attribute(real, target=2).norm(dim=-1),
        "input_x_gradient": InputXGradient(forward).attribute(real, target=2).sum(-1),
        "deeplift": DeepLift(forward).attribute(real, blank, target=2).sum(-1),
    }
    for method, by_token in expected.items():
        ours = scores_of(agent, TEXT, f"class=LABEL_2 method={method}")
        assert ours == pytest.approx(by_token[0, 1:-1].tolist(), abs=1e-4), method

    def with_special_tokens(words):
        ends = real.detach().expand(len(words), -1, -1)
        return forward(torch.cat([ends[:, :1], words, ends[:, -1:]], dim=1))

    monkeypatch.setattr(gradients, "NOISY_COPIES", 2000)
    noise = {"nt_samples": 2000, "stdevs": gradients.NOISE * float(real.detach().std())}
    smooth = NoiseTunnel(Saliency(with_special_tokens)).attribute(real[:, 1:-1], target=2, abs=False, **noise)
    ours = scores_of(agent, TEXT, "class=LABEL_2 method=smoothgrad")
    assert ours == pytest.approx(smooth.norm(dim=-1)[0].tolist(), rel=0.1)


def test_attention_and_omission_equal_their_definitions(bert):
    agent, model, tokenizer, ids = bert
    words = TEXT.split()
    shorter = tokenizer([" ".join(words[:at] + words[at + 1 :]) for at in range(len(words))], return_tensors="pt")
    with torch.no_grad():
        whole = model.bert(ids, output_attentions=True)
        moved = 1 - torch.cosine_similarity(model.bert(**shorter).pooler_output, whole.pooler_output)
    assert scores_of(agent, TEXT, "method=omission") == pytest.approx(moved.tolist(), abs=1e-5)
    attended = whole.attentions[-1][0, :, 0, 1:-1].mean(0)
    assert scores_of(agent, TEXT, "method=attention") == pytest.approx(attended.tolist(), abs=1e-5)


def test_key_effects_foretell_what_hiding_a_token_does(bert):
    agent, model, tokenizer, _ = bert
    ids = tokenizer("the cast is fine but the plot is a mess , and it runs far too long", return_tensors="pt").input_ids
    with torch.no_grad():
        hiding = torch.cat([torch.ones_like(ids), 1 - torch.eye(ids.shape[1], dtype=torch.long)])
        logits = model(ids.expand(len(hiding), -1), attention_mask=hiding).logits
    leans = logits[:, 0] - logits[:, 1:].logsumexp(1)
    lean, ours = key_effects(agent.workspace.model, {"input_ids": ids[0].tolist()}, 0)
    assert lean == pytest.approx(float(leans[0]), abs=0.05)
    assert np.corrcoef(ours, leans[0] - leans[1:])[0, 1] > 0.95


def lean(words):
    """Not additive: "not" turns "good" round, and a second "good" adds less."""
    return np.sqrt(words.count("good")) * (-1.5 if "not" in words else 2) + 0.3 * ("plot" in words) - 0.1


def interacting(texts):
    positive = 1 / (1 + np.exp([-lean(text.split()) for text in texts]))
    return np.stack([1 - positive, positive], axis=1)


@pytest.mark.parametrize(("padding", "tolerance"), [(0, 1e-9), (20, 0.25)])
def test_shap_equals_the_mean_over_all_orders(padding, tolerance):
    words = ["good", "plot", "not", "good"]
    expected = np.zeros(len(words) + padding)
    for order in permutations(range(len(words))):
        expected[list(order)] += np.diff([lean([words[at] for at in order[:size]]) for size in range(5)]) / 24
    ours = scores_of(Agent(interacting), " ".join(words + ["x"] * padding), "class=LABEL_1 method=shap")
    assert ours == pytest.approx(expected, abs=tolerance)
    assert ours.sum() == pytest.approx(lean(words) - lean([]))


@pytest.mark.parametrize(("padding", "tolerance"), [(0, 0.04), (20, 0.3)])
def test_lime_equals_a_regression_on_many_samples(padding, tolerance):
    words, chance = np.array(["good", "plot", "not", "good"] + ["x"] * padding), np.random.default_rng(1)
    masks = np.array([chance.permutation(len(words)) < size for size in chance.integers(len(words) + 1, size=20_000)])
    closeness = np.exp(-((100 * (1 - np.sqrt(masks.mean(axis=1)))) ** 2) / 25**2) ** 0.5
    expected = LinearRegression().fit(masks, [lean(list(words[mask])) for mask in masks], closeness).coef_
    ours = scores_of(Agent(interacting), " ".join(words), "class=LABEL_1 method=lime")
    assert ours == pytest.approx(expected, abs=tolerance)


def test_erasure_puts_first_what_really_changes_the_prediction():
    def model(texts):
        leans = [3.0 * ("key" in t) * ("x0" in t) + 6 * (len({*"abc"} & {*t.split()}) > 1) - 8 for t in texts]
        return [[1 / (1 + np.exp(lean)), 1 / (1 + np.exp(-lean))] for lean in leans]

    agent = Agent(model)
    by_lime, by_default = (scores_of(agent, "a b c key x0 y", arguments) for arguments in ("method=lime", ""))
    assert by_default.argmax() in (3, 4)
    assert by_default.sum() == pytest.approx(by_lime.sum(), abs=1e-3)


@pytest.mark.parametrize("texts", [("Isn't this 🎬 overacted?", "so slow, so very slow"), ("word " * 50 + "end",)])
def test_every_method_scores_whole_words_on_every_architecture(saved, texts):
    agent = Agent(saved[0])
    for method in get_args(Method):
        (item,) = result_of(agent, f"{OwnText(texts)} | attribute class=LABEL_2 method={method}")["items"]
        assert item["words"] == [word.text for word in split_words(texts)]
        for field in range(len(texts)):
            assert any(score for score, at in zip(item["scores"], item["fields"], strict=True) if at == field), method
        assert method not in UNSIGNED or min(item["scores"]) >= 0
    assert agent.workspace.model.try_out([texts]) == pytest.approx(Agent(saved[0]).workspace.model.try_out([texts]))


def test_a_method_without_a_direction_claims_none(bert):
    answer = bert[0].conversation().ask(f'text "{TEXT}" | attribute method=gradient')
    assert "speak" not in answer.text
    assert "against" not in answer._repr_html_().partition("</style>")[2]


def test_a_sentence_is_deleted_whole_and_shares_its_score():
    scores = scores_of(Agent(interacting), "good good ! x !", "class=LABEL_1 level=sentence method=occlusion")
    assert scores == pytest.approx([2 * 2**0.5 / 3] * 3 + [0, 0])


def test_a_text_past_the_limit_is_refused():
    answer = toy_agent({"text": ["good " * 3001]}).conversation().ask("id 0 | attribute")
    assert (answer.status, "at most 3,000" in answer.text) == ("error", True)


@given(st.lists(st.sampled_from(["ab", "Cd", " ", " ", ",", "(", "/", "!", "\n"])).map("".join), st.randoms())
def test_deleting_words_leaves_the_others_whole(text, chance):
    words = split_words((text,))
    deleted = [word for word in words if chance.random() < 0.5]
    left = [word.text for word in split_words(without((text,), deleted))]
    assert left == [word.text for word in words if word not in deleted]


def test_integration_ends_on_a_logit_that_jumps_and_reports_the_error():
    def stepping(moves, target, rough):
        return 5.0 * (moves[:, 0, 0] < 0.3), torch.zeros_like(moves)

    text = SimpleNamespace(batch_size=8, to_blank=torch.ones(1, 1), gradients=stepping)
    assert integrated_gradients(text, 0)[1] == pytest.approx(1)

"""Each method against a slow, obvious version, or a planted cause."""

import copy
import json
import random
import threading
from itertools import product

import networkx
import numpy as np
import pytest
import torch
import transformers
from conftest import result_of, shared_file, toy_agent
from scipy.stats import pearsonr
from tiny_models import tiny

from interrolang import Agent, InterroLangError
from interrolang.catalogue import installed_operations
from interrolang.dataset.treebank import Sentence, read_treebank
from interrolang.methods.inside import ablation, attention, structural, trees
from interrolang.methods.inside.ablation import Part
from interrolang.methods.inside.mixing import value_zeroing

TEXT = "The plot isn't good, but unquestionably fun."
WORDS = "plot cast scene score camera story ending script actor music light pace".split()
ROWS = [
    {"text": " ".join(random.Random(at).sample(WORDS, 2 + at % 7)), "label": str(at % 3), "shop": "ab"[at % 7 > 3]}
    for at in range(80)
]
INSIDE = [name for name, kind in installed_operations().items() if kind.group == "Inside"]
NAMES = {"bert": ("encoder.layer", "attention.self.value", "attention.output.dense", "output.dense")}
NAMES |= {
    "roberta": NAMES["bert"],
    "distilbert": ("transformer.layer", "attention.v_lin", "attention.out_lin", "ffn.lin2"),
}


class Tiny:
    def __init__(self, kind):
        if kind == "distilbert":
            self.tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilbert-base-uncased")
            config = transformers.DistilBertConfig(
                dim=32, n_layers=2, n_heads=2, hidden_dim=32, num_labels=3, initializer_range=0.2
            )
            torch.manual_seed(0)
            self.model = transformers.DistilBertForSequenceClassification(config).eval()
        else:
            self.model, self.tokenizer = tiny(kind)
        self.agent = Agent(self.model, ROWS, tokenizer=self.tokenizer, classes="0,1,2")
        self.anatomy, self.names = self.agent.workspace.anatomy, NAMES[kind]
        self.model.set_attn_implementation("eager")
        self.model.requires_grad_(False)

    def run(self, text=TEXT, model=None):
        inputs = self.tokenizer(text, return_tensors="pt")
        return (model or self.model)(**inputs, output_hidden_states=True, output_attentions=True)

    def part(self, layer, name, model=None):
        return (model or self.model).base_model.get_submodule(f"{self.names[0]}.{layer}.{self.names[name]}")


@pytest.fixture(scope="module", params=NAMES)
def small(request):
    return Tiny(request.param)


@pytest.fixture(scope="module")
def bert():
    return Tiny("bert")


def test_attention_and_rollout_by_word(small):
    weights = torch.cat(small.run("good plot").attentions).numpy()
    (raw,), (rolled,) = (
        result_of(small.agent, f'text "good plot" | attention {how}')["items"]
        for how in ("head=2 layer=1", "method=rollout")
    )
    assert raw["scores"] == pytest.approx(weights[0, 1, 0, [1, 2, 0, 3]], abs=1e-5)
    first, second = (0.5 * layer.mean(0) + 0.5 * np.eye(4) for layer in weights)
    assert np.array(rolled["matrix"]) == pytest.approx((second @ first)[1:3][:, [1, 2, 0, 3]], abs=1e-5)
    (long,) = result_of(small.agent, f"text {json.dumps(TEXT)} | attention")["items"]
    assert (long["words"][2], sum(long["scores"])) == ("isn't", pytest.approx(1))


def test_flow_equals_networkx():
    by_layer, graph = np.random.default_rng(0).dirichlet(np.ones(5), (3, 5)), networkx.DiGraph()
    for (layer, upper, lower), capacity in np.ndenumerate(by_layer):
        graph.add_edge((layer + 1, upper), (layer, lower), capacity=capacity)
    expected = [networkx.maximum_flow_value(graph, (3, 0), (0, token)) for token in range(5)]
    assert attention.flow(by_layer) == pytest.approx(expected, abs=1e-4)


def test_a_heads_habit_is_its_mean_attention(bert):
    heads = result_of(bert.agent, "id 0..9 | attention layer=2")["heads"]
    onward = [bert.run(row["text"]).attentions[1][0, 0].diagonal(1)[1:].mean() for row in ROWS[:10]]
    assert heads[0]["shares"]["the token after"] == pytest.approx(np.mean(onward), abs=1e-5)


def test_value_zeroing_equals_a_loop_over_tokens_and_layers(small):
    whole = small.run().hidden_states
    slow = np.empty((2, whole[0].shape[1], whole[0].shape[1]))
    for layer, token in product(range(2), range(whole[0].shape[1])):
        zeroed = torch.tensor([token])
        with small.part(layer, 1).register_forward_hook(lambda _, __, values, at=zeroed: values.index_fill(1, at, 0)):
            moved = small.run().hidden_states[layer + 1]
        slow[layer, :, token] = 1 - torch.cosine_similarity(moved[0].double(), whole[layer + 1][0].double())
    assert value_zeroing(small.anatomy, (TEXT,), range(2)) == pytest.approx(
        slow / slow.sum(-1, keepdims=True), abs=1e-4
    )


def test_ablation_equals_cutting_the_weights(small):
    cut, shorter = copy.deepcopy(small.model), copy.deepcopy(small.model)
    small.part(0, 2, cut).weight[:, 16:] = 0
    small.part(1, 3, cut).weight[:, 5] = 0
    del shorter.base_model.get_submodule(small.names[0])[1]
    for parts, model in [([Part("head", 0, 1), Part("neuron", 1, 5)], cut), ([Part("layer", 1)], shorter)]:
        expected = small.run(model=model).logits.softmax(-1).numpy()
        assert ablation.without(small.anatomy, [(TEXT,)], parts) == pytest.approx(expected, abs=1e-5)


def test_a_dead_head_goes_first_and_a_planted_neuron_comes_first(bert):
    model = copy.deepcopy(bert.model)
    bert.part(0, 2, model).weight[:, :16] = 0
    bert.part(1, 3, model).weight[:, torch.arange(32) != 7] = 0
    agent = Agent(model, ROWS, tokenizer=bert.tokenizer, classes="0,1,2")
    pruning = result_of(agent, "ablate")
    assert (pruning["importance"][0], pruning["by_rank"][0]["kept"]) == ([0, pytest.approx(1)], 1)
    firsts = [result_of(agent, f'id 3 | neurons class="{name}" layer=2 top=1')["neurons"][0] for name in "012"]
    assert max(firsts, key=lambda neuron: neuron["score"])["neuron"] == 7


def test_a_neurons_slope_is_a_finite_difference(small):
    def odds(gate):
        with small.part(0, 3).register_forward_pre_hook(
            lambda _, x: x[0] * torch.where(torch.arange(32) == 4, gate, 1)
        ):
            logits = small.run().logits[0].double()
        return float(logits[2] - logits[:2].logsumexp(0))

    slope = ablation.gate_slopes(small.anatomy, "neuron", [(TEXT,)], [2], of_loss=False)[0, 0, 4]
    assert slope == pytest.approx((odds(1.01) - odds(0.99)) / 0.02, abs=1e-3)


def test_a_neuron_wired_to_a_word_is_read_back_as_that_word(bert):
    model, music = copy.deepcopy(bert.model), bert.tokenizer.convert_tokens_to_ids("music")
    embeddings = model.bert.embeddings
    for weights in (
        embeddings.position_embeddings.weight,
        embeddings.token_type_embeddings.weight,
        *bert.part(0, 2, model).parameters(),
    ):
        weights.zero_()
    model.bert.encoder.layer[0].intermediate.dense.weight[3] = embeddings.word_embeddings.weight[music]
    agent = Agent(model, ROWS, tokenizer=bert.tokenizer, classes="0,1,2")
    assert next(iter(result_of(agent, "neurons layer=1 neuron=3")["words"])) == "music"
    made = result_of(agent, "textualize layer=1 neuron=3")
    assert (next(iter(made["nearest"])), next(iter(made["most_exciting"]))) == ("music", "music")
    assert made["nearest"]["music"] > 0.95
    assert result_of(agent, 'textualize top=20 word="story"')["word_rank"] < 300


def test_patching_equals_one_run_for_each_patch(small):
    result = result_of(small.agent, 'text "a good plot" or text "a bad plot" | patch')
    source, (towards, against) = small.run("a good plot"), (int(result[side]) for side in ("towards", "against"))

    def odds(outputs):
        return float(outputs.logits[0, towards] - outputs.logits[0, against])

    own, base = odds(small.run("a bad plot")), small.model.base_model
    for (layer, module), token in product(enumerate([base.embeddings, *base.get_submodule(small.names[0])]), range(4)):
        mask, given = (torch.arange(5) == token)[:, None], source.hidden_states[layer]
        with module.register_forward_hook(
            lambda _, __, states, mask=mask, given=given: torch.where(mask, given, states)
        ):
            expected = (odds(small.run("a bad plot")) - own) / (odds(source) - own)
        assert result["restored"][layer][token] == pytest.approx(expected, abs=2e-3)
    assert result["places"] == ["[start]", "a", "bad ← good", "plot"]


def test_a_probe_finds_what_is_there_and_not_what_is_not(bert):
    word, noise = (
        result_of(bert.agent, f'probe layer=0 target="{target}"')["layers"][0] for target in ("music", "label")
    )
    assert word["accuracy"] > 0.8 and word["selectivity"] > 0.1
    assert noise["accuracy"] < 0.5
    assert "at least 8 examples" in bert.agent.conversation().ask('probe target="zebra"').text


def test_erasing_the_label_blinds_the_probe_and_the_model(demo):
    (erased,) = result_of(demo, "words <= 12 | probe kind=amnesic layer=5")["layers"]
    assert erased["probe_before"] > erased["probe_after"] + 0.1
    assert erased["changed"] > 0.2 > 0.05 > erased["changed_at_random"]


def planted_trees(count):
    """Dimensions 0 to 11 hold the tree exactly, and are then rotated among noise."""
    chance = np.random.default_rng(0)
    rotation = np.linalg.qr(chance.normal(size=(48, 48)))[0]
    for _ in range(count):
        heads = [-1, *(int(chance.integers(word)) for word in range(1, 10))]
        states = np.hstack([np.zeros((10, 12)), chance.normal(0, 0.4, (10, 36))])
        for word in range(1, 10):
            states[word, :12] = states[heads[word], :12] + np.eye(12)[word]
        yield structural.Parsed((states @ rotation).astype(np.float32), heads, [False] * 10)


def test_the_tree_probes_recover_a_planted_tree():
    sentences = list(planted_trees(240))
    probe = structural.TreeProbe(sentences[40:])
    rotated, scales = probe.orthogonal()
    assert structural.tree_scores(probe.structural(), sentences[:40]).distance > 0.85
    assert structural.tree_scores(rotated, sentences[:40]).edges > 0.95
    assert 8 <= (scales[0].abs() > 0.3 * scales[0].abs().max()).sum() <= 14
    assert structural.tree_scores(lambda states: (states, states), sentences[:40]).distance < 0.6


def test_tree_distances_equal_networkx_and_the_kernel_counts_fragments():
    heads = trees.control_heads("the old man saw the very same boat".split())
    graph = networkx.Graph([(word, head) for word, head in enumerate(heads) if head >= 0])
    assert trees.distances_and_depths(heads)[0] == pytest.approx(networkx.floyd_warshall_numpy(graph, range(8)))

    def sentence(subject):
        return Sentence("ab", [{"upos": subject, "deprel": "nsubj"}, {"upos": "VERB", "deprel": "root"}], [1, -1])

    # With itself: the leaf, the root alone, and both, at 1/2 for each rule. With the other: the root alone.
    assert trees.tree_similarities([sentence("NOUN"), sentence("PRON")])[0] == pytest.approx([1, 0.5 / 1.25])


def test_rsa_is_a_correlation_of_similarities(small):
    vectors = np.array([small.run(row["text"]).hidden_states[2][0].mean(0) for row in ROWS[:20]])
    unit = torch.nn.functional.normalize(torch.tensor(vectors - vectors.mean(0))).numpy()
    pairs = [(unit[a] @ unit[b], a % 3 == b % 3) for a in range(20) for b in range(a)]
    got = result_of(small.agent, 'id 0..19 | rsa with="labels"')["correlations"][2][0]
    assert got == pytest.approx(pearsonr(*np.array(pairs, float).T)[0], abs=1e-4)


def test_the_surrogate_finds_the_planted_words():
    agent = toy_agent(
        [{"text": f"{row['text']} {('good', 'bad', 'fine')[at % 3]} {at}"} for at, row in enumerate(ROWS)]
    )
    linear, tree = result_of(agent, "surrogate top=1"), result_of(agent, "surrogate kind=tree")
    assert ([(w["word"], w["class"]) for w in linear["weights"]], linear["fidelity"]) == ([("good", "positive")], 1)
    assert ([(rule["has"], rule["class"]) for rule in tree["rules"]], tree["fidelity"]) == (
        [(["good"], "positive"), ([], "negative")],
        1,
    )


@pytest.mark.parametrize("kind", ["gpt2", "bert"])
def test_a_language_model_scores_pairs_as_its_own_loss_does(kind, tmp_path):
    from interrolang.methods.inside.acceptability import log_probabilities

    classifier, tokenizer = tiny(kind)
    auto = transformers.AutoModelForCausalLM if kind == "gpt2" else transformers.AutoModelForMaskedLM
    model = auto.from_config(classifier.config).eval().requires_grad_(False)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "lm")
    (tmp_path / "pairs.csv").write_text(f"Sentence_Good;Sentence_Bad\n{TEXT};{TEXT} {TEXT}\n")
    agent = Agent(tmp_path / "lm", ROWS, pairs=tmp_path / "pairs.csv")
    ids = tokenizer(f"<|endoftext|>{TEXT}" if kind == "gpt2" else TEXT, return_tensors="pt").input_ids
    if kind == "gpt2":
        expected = -model(ids, labels=ids).loss * (ids.shape[1] - 1)
    else:
        hidden = torch.eye(ids.shape[1], dtype=bool)[1:-1]
        expected = -model(ids.where(~hidden, tokenizer.mask_token_id), labels=ids.where(hidden, -100)).loss * len(
            hidden
        )
    assert log_probabilities(agent.workspace.language_model, [TEXT, "Hi."])[0] == pytest.approx(
        float(expected), abs=1e-3
    )
    twice = Agent(tmp_path / "lm", ROWS, other_model=tmp_path / "lm")
    assert np.diag(result_of(twice, 'rsa with="the other model"')["correlations"]) == pytest.approx(1)
    assert result_of(agent, "pairs")["accuracy"] == 1
    assert result_of(agent, 'probe target="shop"')["layers"][0]["accuracy"] > 0.5
    refusals = {name: agent.conversation().ask(f"id 0 | {name}") for name in installed_operations()}
    assert [name for name, answer in refusals.items() if answer.status == "error"] == []
    assert "not a trained text classifier" in refusals["predict"].text
    assert ("type gpt2" in refusals["mixing"].text) == (kind == "gpt2")


def test_a_treebank_serves_every_probe(bert, tmp_path):
    path = tmp_path / "some.conllu"
    path.write_text(
        "\n\n".join(shared_file("data/ud-ewt/dev.conllu").read_text("utf-8").split("\n\n")[:120]),
        "utf-8-sig",
        newline="\r\n",
    )
    agent = Agent(bert.model, tokenizer=bert.tokenizer, treebank=[path, path])
    (tags,) = result_of(agent, 'probe layer=0 target="part of speech"')["layers"]
    assert tags["accuracy"] > 0.3
    assert len(result_of(agent, "probe kind=orthogonal")["scores"]) == 4
    for query in ('probe layer=1 target="syntax"', 'probe target="tense"', 'rsa with="syntax"'):
        assert result_of(agent, query)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no sentence"),
        ("text,label\n", "Line 1"),
        ("1\ta\t_\tX\t_\t_\t2\tdep\n2\tb\t_\tX\t_\t_\t1\tdep", "no tree"),
    ],
)
def test_a_bad_treebank_is_named(tmp_path, text, message):
    (tmp_path / "bad.conllu").write_text(text)
    with pytest.raises(InterroLangError, match=message):
        read_treebank(tmp_path / "bad.conllu")


def test_hooks_never_meet_another_conversation_and_states_are_computed_once(bert):
    model, texts, seen, done = bert.agent.workspace.model, [(TEXT,)], set(), threading.Event()

    def predict():
        while not done.wait(0.002):
            seen.add(model.try_out(texts).tobytes())

    other = threading.Thread(target=predict)
    other.start()
    answers = [bert.agent.conversation().ask(f"{filter}{name}") for name in INSIDE for filter in ("", "id 0, 1 | ")]
    answers += [bert.agent.conversation().ask(query) for query in ("ablate layer=1", "probe kind=amnesic")]
    done.set()
    other.join()
    assert [answer.text for answer in answers if answer.status == "error"] == []
    assert seen == {model.try_out(texts).tobytes()}
    passes = []
    with model._model.base_model.register_forward_hook(lambda *_: passes.append(1)):
        assert result_of(bert.agent, 'probe target="length"') and result_of(bert.agent, 'rsa with="words"')
    assert passes == []


def test_the_inside_is_not_suggested_unasked(demo):
    chat = demo.conversation()
    for query in ("about", "id 8 | attribute", "id 8 | predict", "mistakes"):
        chat.ask(query)
        assert not {offer.query.steps[0].operation for offer in chat.state.offered} & set(INSIDE)

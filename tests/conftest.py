import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from tiny_models import ARCHITECTURES, tiny

from interrolang import Agent

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

DEMO_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ROOT = Path(__file__).parents[1]

# The toy model errs on ids 3, 4 and 7.
TOY_ROWS = [
    {"text": "a good film", "label": "positive", "genre": "drama"},
    {"text": "A bad film, a BAD plot.", "label": "negative", "genre": "drama"},
    {"text": "good good good fun", "label": "positive", "genre": "comedy"},
    {"text": "not good at all", "label": "negative", "genre": "comedy"},
    {"text": "not bad for a spider film", "label": "positive", "genre": "horror"},
    {"text": "bad", "label": "negative", "genre": "horror"},
    {"text": "spiders are good", "label": "positive", "genre": "horror"},
    {"text": "so bad that I loved the plot", "label": "positive", "genre": "Comedy"},
]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["INTERROLANG_CACHE"] = str(tmp_path_factory.mktemp("cache"))


def toy_model(texts):
    """A planted cause: each "good" adds 2 to the log odds of positive, and each "bad" takes 2 away."""
    words = [text.lower().replace(",", " ").replace(".", " ").split() for text in texts]
    odds = np.array([2.0 * (row.count("good") - row.count("bad")) - 0.1 for row in words])
    positive = 1 / (1 + np.exp(-odds))
    return np.stack([1 - positive, positive], axis=1)


def toy_agent(data=TOY_ROWS, **settings):
    return Agent(toy_model, data, **{"classes": ["negative", "positive"], **settings})


def shared_file(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"the public data ../shared/{name} is not here")
    return path


def result_of(agent, query):
    answer = agent.conversation().ask(query)
    assert answer.status == "ok", answer.text
    return answer.results[-1]


def ids_of(agent, filter):
    return [item["id"] for item in result_of(agent, f"{filter} | show top=1000")["items"]]


@pytest.fixture(scope="session")
def toy():
    return toy_agent(train=[{"text": "good plot", "label": "positive"}, {"text": "bad spider", "label": "negative"}])


@pytest.fixture(scope="session")
def demo():
    return Agent()


@pytest.fixture(scope="session")
def reference():
    from transformers import pipeline

    return pipeline("text-classification", DEMO_MODEL, top_k=None, truncation=True, device="cpu")


@pytest.fixture(scope="session", params=ARCHITECTURES)
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    model, tokenizer = tiny(request.param)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder, model, tokenizer


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """A classifier of two classes, which also serves as a sentence encoder."""
    folder = tmp_path_factory.mktemp("model")
    for part in tiny("bert", classes=2):
        part.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
        path = next(filter(None, found), playwright.chromium.executable_path)
        if not Path(path).exists() and not os.environ.get("CI"):
            pytest.skip("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])

"""A small world for studies: a model with a planted cause, data that fills every cell, and a participant."""

import html
import random
import re
import tempfile
from pathlib import Path

import httpx
import numpy as np

from interrolang import Agent
from interrolang.store.database import Database
from interrolang.study.reading import read_script
from interrolang.study.study import Study
from interrolang.ui.guard import Access
from interrolang.ui.study import serve_study

CLASSES = ("zebra", "quokka")
FILLERS = "plot cast scene score camera story ending script actor music light pace tone style voice".split()


def _rows():
    chance = random.Random(0)
    for number in range(96):
        words = [*chance.sample(FILLERS, 5), ("good", "bad")[number % 2]]
        yield {"text": " ".join(chance.sample(words, 6)), "label": CLASSES[number // 2 % 2], "note": "secret-column"}


ROWS = list(_rows())


def planted(texts):
    """The word "good" makes a quokka, and "bad" a zebra."""
    odds = np.array([2.0 * (text.split().count("good") - text.split().count("bad")) - 0.1 for text in texts])
    return 1 / (1 + np.exp(np.stack([odds, -odds], axis=1)))


HEAD = 'title = "A study"\nconsent = "May we?"\ncompletion_code = "CODE-1"\n'


def study_of(body, agent=None, name="toy"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.toml")
        path.write_text(HEAD + body, encoding="utf-8")
        return Study(read_script(path), agent or Agent(planted, ROWS, classes=CLASSES))


def served(study, address):
    return serve_study(study, study.open(Database(address)), Access(), "127.0.0.1", 0)


class Person:
    """Fills in the forms of one tab."""

    def __init__(self, url, link="", cookies=None, consents=True):
        self.client = httpx.Client(follow_redirects=True, trust_env=False, cookies=cookies, timeout=120)
        self.url = f"{url}/{link}"
        self.reload()
        if consents:
            self.send("consent")

    def reload(self):
        self.page = self.client.get(self.url).text
        return self.page

    def hidden(self, name):
        return next(iter(re.findall(rf'name="{name}" value="(\d+)"', self.page)), "")

    def send(self, action, **fields):
        form = {"action": action, "position": self.hidden("position"), "turns": self.hidden("turns"), **fields}
        response = self.client.post(self.url, data=form)
        assert response.status_code == 200, response.text
        self.page = response.text
        return self.page

    def ask(self, utterance):
        """Gives the answer's HTML."""
        return self.send("ask", utterance=utterance).rpartition('<div class="il-answer')[2].partition("</article>")[0]

    @property
    def item(self):
        return html.unescape(re.search(r'id="item".*?<p dir="auto">(.*?)</p>', self.page, re.S)[1])

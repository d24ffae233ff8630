"""Fifty participants at once on the hidden-label study: `python benchmarks/study_load.py`."""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

PARTICIPANTS = 50
QUESTIONS = ("Which words matter?", "Why?", "What would change the prediction?", "Try to fool it", "Show similar texts")
seconds = defaultdict(list)


def take_part(url, seed):
    """With a second or so to think, which is ten times the pace of a person."""
    client, chance = httpx.Client(follow_redirects=True, trust_env=False, timeout=300), random.Random(seed)

    def send(action, page, **fields):
        time.sleep(chance.uniform(0, 2))
        started, position = time.perf_counter(), "".join(re.findall(r'name="position" value="(\d+)"', page)[:1])
        page = client.post(url, data={"action": action, "position": position, **fields}).raise_for_status().text
        seconds[action].append(time.perf_counter() - started)
        assert not re.search("internal error|took too long", page)
        return page

    page = send("consent", client.get(url).text)
    while 'id="code"' not in page:
        if 'id="chat"' in page:
            page = send("ask", page, utterance=chance.choice(QUESTIONS))
        page = send("next", page, guess=chance.randrange(2), answer0=1)


def main():
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("interrolang"), "study", "serve", "hidden-label", "--port", "0"]
        environment = {**os.environ, "INTERROLANG_CACHE": "none"}
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)
        try:
            url = server.stdout.readline().split()[-1] + "/"
            with ThreadPoolExecutor(PARTICIPANTS) as pool:
                list(pool.map(take_part, [url] * PARTICIPANTS, range(PARTICIPANTS)))
        finally:
            server.kill()
    print(f"{PARTICIPANTS} participants finished with no error.")
    for action, title in (("next", "Submitting an answer, and getting the next page"), ("ask", "A question")):
        median, high, most = np.quantile(seconds[action], [0.5, 0.95, 1])
        print(f"{title} ({len(seconds[action])}): median {median:.2f} s, 95% under {high:.2f} s, at most {most:.2f} s")


if __name__ == "__main__":
    main()

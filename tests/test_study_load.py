import multiprocessing
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
from studies import CLASSES, ROWS, Person, planted, served, study_of

from interrolang import Agent
from interrolang.catalogue import installed_operations
from interrolang.store import schema
from interrolang.store.database import Database
from interrolang.ui.guard import Access
from interrolang.ui.study import serve_study

LONG = "items.t = {count = 90, balanced = false}\nsteps = [" + '{kind = "guess", items = "t", chat = true},' * 10 + "]"


def serve_until_killed(address, port, ready):
    study = study_of(LONG)
    study.agent.parser.load = lambda: None
    server = serve_study(study, study.open(Database(address)), Access(), "127.0.0.1", port)
    ready.set()
    server.wait()


def test_twenty_kills_under_load_lose_no_acknowledged_answer(tmp_path):
    context, done, acknowledged = multiprocessing.get_context("forkserver"), threading.Event(), {}
    operations = installed_operations().values()
    context.set_forkserver_preload(["interrolang.ui.study", "httpx", *(kind.__module__ for kind in operations)])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def started():
        ready = context.Event()
        process = context.Process(target=serve_until_killed, args=(tmp_path / "log.db", port, ready), daemon=True)
        process.start()
        assert ready.wait(60)
        return process

    def guess_on(person):
        while not done.wait(0.01):
            with suppress(httpx.TransportError):
                person.reload()
                position, guess = person.hidden("position"), random.randrange(2)
                form = {"action": "next", "position": position, "guess": guess}
                assert person.client.post(person.url, data=form, follow_redirects=False).status_code == 303
                acknowledged[next(iter(person.client.cookies.values())), int(position)] = CLASSES[guess]

    process = started()
    people = [Person(f"http://127.0.0.1:{port}") for _ in range(6)]
    with ThreadPoolExecutor(len(people)) as pool:
        working = [pool.submit(guess_on, person) for person in people]
        for _ in range(20):
            before = len(acknowledged)
            while len(acknowledged) < before + 5 and not any(work.done() for work in working):
                time.sleep(0.003)
            process.kill()
            process.join()
            process = started()
        done.set()
    process.kill()
    assert [work.result() for work in working] == [None] * len(people)
    rows = Database(tmp_path / "log.db").rows(schema.trials.join(schema.participants).select())
    stored = {(row.token, row[1]): row.guess for row in rows}
    assert len(acknowledged) >= 100
    assert acknowledged.items() <= stored.items()


def test_an_answer_is_taken_while_the_model_is_held_up_by_fifty_questions(tmp_path):
    free, entered = threading.Event(), threading.Event()

    def model(texts):
        entered.set()
        free.wait()
        return planted(texts)

    free.set()
    server = served(study_of(LONG, Agent(model, ROWS, classes=CLASSES)), tmp_path / "log.db")
    people = [Person(server.url) for _ in range(50)]
    other_tab = Person(server.url, cookies=people[0].client.cookies)
    free.clear()
    entered.clear()
    with ThreadPoolExecutor(51) as pool:
        asking = [pool.submit(person.ask, "attribute") for person in people]
        try:
            assert entered.wait(30)
            assert "Page 2 of" in pool.submit(other_tab.send, "next", guess="0").result(30)
            assert not any(ask.done() for ask in asking[1:])
        finally:
            free.set()
    assert all("weight lies" in ask.result() for ask in asking[1:])
    server.close()

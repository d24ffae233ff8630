import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import toy_agent
from hypothesis import example, given, settings
from hypothesis import strategies as st

from interrolang.catalogue import Language, installed_operations
from interrolang.parsers.llm import dialect
from interrolang.query.filters import Previous
from interrolang.query.queries import Query, Step

LANGUAGE = Language(installed_operations(), ("negative", "Sci/Tech (new)"), ("genre",))
PATTERN = dialect.schema(LANGUAGE, [0, 3, 0.9, 5000])["properties"]["query"]["pattern"]


@pytest.fixture(scope="module")
def agent():
    return toy_agent(parser="llm")


@given(st.from_regex(PATTERN, fullmatch=True, alphabet=st.characters(min_codepoint=32, max_codepoint=126)))
def test_all_that_the_schema_admits_is_a_valid_query(source):
    queries = dialect.read(source)
    assert queries[0].steps[0].operation.startswith("_") or LANGUAGE.check(queries)


def test_the_schema_admits_no_invented_number_class_or_argument():
    assert re.match(PATTERN, "id 3 and label `Sci/Tech (new)` | attribute method=lime top=3")
    for source in ("id 4 | show", "label happy | count", "count top=3", "show top=5000"):
        assert not re.match(PATTERN, source)


def test_pointers_survive_the_dialect():
    (query,) = dialect.read(dialect.write((Query(Previous(places=(2,), edit=True), (Step("show"),)),)))
    assert (query.filter.places, query.filter.edit, query.filter.plural) == ((2,), True, False)


def test_a_local_model_parses(agent):
    chat = agent.conversation()
    assert chat.ask("What does the model predict for id 3?").query == "id 3 | predict"
    assert chat.ask("Why?").query == "id 3 | rationale"


@settings(max_examples=1)
@given(st.text(min_size=1))
@example('`"\\ | ; <|im_end|> 99999999999999999999999999')
def test_no_utterance_is_an_internal_error(agent, utterance):
    assert "internal error" not in agent.conversation().ask(utterance).text


@pytest.fixture
def served(agent, monkeypatch):
    """Points the agent's parser at a server on this machine that answers with `respond(request)`."""
    from interrolang.models.llm import ServedLlm

    servers = []

    def start(respond, timeout=60):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status, reply = respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                with suppress(ConnectionError):
                    self.send_response(status if self.path == "/v1/chat/completions" else 404)
                    self.end_headers()
                    self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        monkeypatch.setattr(
            agent.parser, "_llm", ServedLlm("m", f"http://127.0.0.1:{servers[-1].server_port}/v1", timeout)
        )
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_the_same_model_parses_behind_a_server(agent, served):
    llm = agent.parser._llm
    served(
        lambda body: (
            200,
            llm.complete(body["messages"], body["response_format"]["json_schema"]["schema"], body["max_tokens"]),
        )
    )
    assert agent.conversation().ask("What does the model predict for id 3?").query == "id 3 | predict"


@pytest.mark.parametrize(
    ("reply", "status", "message"),
    [
        ((200, "Sure! Here you go."), "not_understood", "did not understand"),
        ((200, '{"query": "contains `invented` | count"}'), "not_understood", "did not understand"),
        ((200, '{"query": "count"}'), "ok", "leaves out “7”"),
        ((500, "boom"), "error", "status 500"),
        ((401, ""), "error", "INTERROLANG_LLM_KEY"),
    ],
)
def test_a_server_is_not_believed(agent, served, reply, status, message):
    served(lambda _: reply)
    answer = agent.conversation().ask("how many have 7 legs?")
    assert (answer.status, message in answer.text) == (status, True)


def test_a_server_that_is_slow_or_down_gets_a_clear_message(agent, served):
    server = served(lambda _: time.sleep(1) or (200, ""), timeout=0.2)
    assert "did not answer within 0.2 seconds" in agent.conversation().ask("how good is it?").text
    server.shutdown()
    server.server_close()
    assert "Cannot reach the LLM server" in agent.conversation().ask("how good is it?").text
    assert agent.conversation().ask("count").status == "ok"

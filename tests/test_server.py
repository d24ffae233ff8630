import httpx
import pytest

from interrolang import InterroLangError


@pytest.fixture
def served(toy):
    servers = []

    def start(**options):
        servers.append(toy.launch(port=0, block=False, **options))
        return httpx.Client(base_url=servers[-1].url, trust_env=False)

    yield start
    for server in servers:
        server.close()


PROXIED = [{"Host": "chat.example"}, {"X-Forwarded-For": "203.0.113.9"}, {"Forwarded": "host=chat.example"}]


def test_by_default_only_this_machine_is_served(served):
    client = served()
    assert client.base_url.host == "127.0.0.1"
    config = client.get("/config").json()
    assert config["analytics_enabled"] is False
    for headers in [*PROXIED, {"Origin": "https://elsewhere.example"}, {"Origin": "null"}]:
        assert client.get("/config", headers=headers).status_code == 403


def test_another_address_needs_a_password(toy):
    with pytest.raises(InterroLangError, match="--password"):
        toy.launch(host="0.0.0.0")


def test_a_password_guards_every_route_under_any_name(served):
    client = served(password="sésame")
    for path in ("/", "/config", "/gradio_api/heartbeat/a"):
        assert client.get(path).status_code == client.get(path, auth=("me", "wrong")).status_code == 401
    assert client.get("/config", auth=("me", "sésame"), headers=PROXIED[0]).status_code == 200


def test_a_public_server_lets_anyone_in_but_takes_no_files(served):
    client = served(public=True)
    assert client.get("/config", headers=PROXIED[0]).status_code == 200
    assert client.post("/gradio_api/upload", files={"files": ("a.txt", b"a")}).status_code == 404
    assert client.get("/gradio_api/file=pyproject.toml").status_code == 404
    assert client.post("/gradio_api/run/predict", content=b"0" * 1_100_000).status_code == 413


def test_a_busy_port_is_named(toy, served):
    port = served().base_url.port
    with pytest.raises(InterroLangError, match=f"port {port}"):
        toy.launch(port=port)

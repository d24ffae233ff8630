import csv
import sys
from pathlib import Path

import httpx
import pandas as pd
import pytest
from conftest import TOY_ROWS, toy_agent
from playwright.sync_api import expect
from test_browser import ANSWERS, ask

from interrolang.cli import main

MARKUP = "=cmd <script>alert(1)</script> good"


def test_attributions_for_a_whole_subset_download(tmp_path):
    chat = toy_agent([{"text": f"{MARKUP} {at}"} for at in range(30)]).conversation()
    offer = next(question for question in chat.ask("attribute").suggestions if "download" in question)
    answer = chat.ask(offer)
    answer.to_csv(tmp_path / "words.csv")
    words = pd.read_csv(tmp_path / "words.csv")
    assert sorted(words[words.score > 1].id) == list(range(30))
    assert list(words.score) == pytest.approx(
        [score for item in answer.results[0]["items"] for score in item["scores"]]
    )
    chat.ask("show").to_csv(tmp_path / "rows.csv")
    assert list(pd.read_csv(tmp_path / "rows.csv").text) == [f"'{MARKUP} {at}" for at in range(30)]


def test_the_report_and_the_saved_conversation_stand_alone(tmp_path, monkeypatch):
    agent = toy_agent([*TOY_ROWS, {"text": MARKUP, "label": "negative"}])
    monkeypatch.setattr("interrolang.cli.source.Source.load_agent", lambda _: agent)
    monkeypatch.chdir(tmp_path)
    for arguments in (["report"], ["ask", "--html", "chat.html", "--csv", "last.csv", "map", "mistakes"]):
        monkeypatch.setattr(sys, "argv", ["interrolang", *arguments])
        with pytest.raises(SystemExit, match="0"):
            main()
    for page in (Path(name).read_text("utf-8") for name in ("audit.html", "chat.html")):
        assert all(part in page for part in ("4 of 9 texts wrong", "<svg", "&lt;script&gt;"))
        assert not any(part in page for part in ("<script", "src=", "href=", "url(", "internal error"))
    assert sorted(pd.read_csv("last.csv").id) == [3, 4, 7, 8]


def test_in_the_browser_files_come_and_go_and_a_reload_loses_nothing(browser, toy, tmp_path):
    server, context = toy.launch(port=0, block=False), browser.new_context()
    page, other = context.new_page(), context.new_page()
    for tab in (page, other):
        tab.goto(server.url)
        expect(tab.get_by_text("Drop your own file")).to_be_visible()
    ask(page, "id 3, 4 | predict")
    page.reload()
    expect(page.locator(ANSWERS)).to_have_count(2)
    with page.expect_download() as table:
        page.get_by_text("Download as CSV").click()
    assert [row[2] for row in csv.reader(table.value.path().read_text("utf-8-sig").splitlines())][
        1
    ] == "not good at all"
    with page.expect_download() as conversation:
        page.get_by_text("Save conversation").click()
    assert "id 3, 4 | predict" in conversation.value.path().read_text("utf-8")

    (tmp_path / "bad.csv").write_text("text,label\nfine words here,spam\n")
    page.locator("input[type=file]").set_input_files(tmp_path / "bad.csv")
    expect(page.get_by_text("match none of the model's classes")).to_be_visible()
    drop = """() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["Review;Label\\nso good;Positive\\nbad soup;positive\\n"], "mine.csv"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop)
    expect(page.locator("#table")).to_contain_text("bad soup")
    expect(ask(page, "score")).to_contain_text("1 of 2 texts")
    expect(ask(other, "score")).to_contain_text("5 of 8 texts")
    context.close()
    server.close()


@pytest.mark.parametrize("options", [{"public": True}, {"password": "secret"}])
def test_only_a_local_run_takes_files(toy, options):
    server = toy.launch(port=0, block=False, **options)
    client = httpx.Client(base_url=server.url, trust_env=False, auth=("me", "secret"))
    assert client.post("/upload", content=b"0" * 1_100_000).status_code == 413
    assert "reload" not in client.post("/upload?name=a.csv", content=b"text\na").text
    assert client.get("/download/guess/conversation.html").status_code == 404
    server.close()

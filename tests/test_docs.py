import re
import runpy

from conftest import ROOT, shared_file

from interrolang import Agent

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_reference_page_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate_operations.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["reference"]()


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 10
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_example_queries_run(demo):
    queries = (ROOT / "docs/asking.md").read_text(encoding="utf-8").split("```")[1].strip().splitlines()
    assert [demo.conversation().ask(query).query.lower() for query in queries] == [query.lower() for query in queries]


def test_the_walk_through_is_what_the_model_answers():
    lines = [
        line[2:] for line in (ROOT / "docs/auditing.md").read_text(encoding="utf-8").splitlines() if line[:2] == "> "
    ]
    chat = Agent(config="sst2", data=shared_file("data/sst2/validation.csv")).conversation()
    assert len(lines) == 12
    for question, answer in zip(lines[::2], lines[1::2], strict=True):
        assert answer in chat.ask(question.strip("*")).text

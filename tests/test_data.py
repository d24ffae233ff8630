import json

import datasets
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from conftest import ids_of, result_of, toy_agent, toy_model

from interrolang import Agent, InterroLangError

TEXTS = ["good, really", "NA", "007", 'a "bad" one', "two\nlines; good", "é 🎬"]
LABELS = ["positive", "negative", "negative", "negative", "positive", "negative"]
FRAME = pd.DataFrame({"text": TEXTS, "label": LABELS})
EXPECTED = list(zip(range(6), TEXTS, LABELS, strict=True))


def rows_of(data, **settings):
    items = result_of(toy_agent(data, **settings), "show top=1000")["items"]
    return [(item["id"], *item["texts"], item["gold"]) for item in items]


def written(tmp_path, content, name="data.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def refusal(data, **settings):
    with pytest.raises(InterroLangError) as error:
        toy_agent(data, **settings)
    return str(error.value)


FILES = {
    "plain.csv": FRAME.to_csv(index=False),
    "with_index.csv": FRAME.to_csv(),
    "semicolons.csv": FRAME.to_csv(index=False, sep=";"),
    "excel.CSV": "\ufeff" + FRAME.to_csv(index=False, lineterminator="\r\n"),
    "titled.csv": "Reviews, exported in May\n\n" + FRAME.to_csv(index=False) + ",\n\n",
    "shouting.csv": FRAME.assign(label=FRAME.label.str.upper()).rename(columns=str.title).to_csv(index=False),
    "tabs.tsv": FRAME.to_csv(index=False, sep="\t"),
    "records.json": FRAME.to_json(orient="records", indent=1),
    "columns.json": FRAME.to_json(),
    "wrapped.json": json.dumps({"version": 1, "data": FRAME.to_dict("records")}),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True) + "\n",
    "table.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name):
    assert rows_of(written(tmp_path, FILES[name], name)) == EXPECTED


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Some notes"])
    sheet = book.create_sheet("Reviews")
    for row in [["My reviews"], [], ["Text", "Label"], *zip(TEXTS, LABELS, strict=True)]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert rows_of(tmp_path / "book.xlsx") == EXPECTED


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, datasets.Dataset.from_pandas])
def test_frames(convert):
    assert rows_of(convert(FRAME)) == EXPECTED


def test_a_hub_style_dataset_brings_its_splits_and_class_names(tmp_path):
    features = datasets.Features({"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["neg", "pos"])})
    for split, labels in {"validation": [1, 0, -1], "train": [1, 0, 0]}.items():
        split_data = datasets.Dataset.from_dict({"text": ["good", "bad", "so so"], "label": labels}, features)
        split_data.to_parquet(tmp_path / f"{split}.parquet")
    agent = Agent(toy_model, str(tmp_path))
    assert [item["gold"] for item in result_of(agent, "show")["items"]] == ["pos", "neg", None]
    assert result_of(agent, "split train and label neg | count")["count"] == 2


def test_a_tab_separated_file_may_hold_bare_quotes(tmp_path):
    path = written(tmp_path, 'sentence\tlabel\n"good" film\t1\n"bad film\t0\n', "glue.tsv")
    assert rows_of(path) == [(0, '"good" film', "positive"), (1, '"bad film', "negative")]


def test_ids_come_from_the_id_column_or_count_data_rows(tmp_path):
    agent = toy_agent(written(tmp_path, "ID,text\n17,good\nb-2,bad\n007,fine\n"))
    assert ids_of(agent, 'id "b-2", 17, "007"') == ["b-2", 17, "007"]
    gappy = toy_agent(written(tmp_path, "text,label\ngood,positive\n\n,negative\nbad,negative\n"))
    assert ids_of(gappy, "id 0..9") == [0, 2]
    assert "1 row with no text" in gappy.conversation().ask("datasheet").text


def test_numbers_and_gaps_as_r_and_pandas_write_them(tmp_path):
    path = written(tmp_path, "id,text,label\n4.0, good,1.0\n5.0,NA,NA\n")
    assert rows_of(path) == [(4, " good", "positive"), (5, "NA", None)]
    assert rows_of(written(tmp_path, 'text, label\n"good, yes", "positive"\n')) == [(0, "good, yes", "positive")]


def test_columns_are_found_by_what_they_hold():
    data = {"opinion": ["this one is good", "this one is bad"], "verdict": ["positive", "negative"], "n": [1, 2]}
    assert rows_of(data) == [(0, "this one is good", "positive"), (1, "this one is bad", "negative")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,label\n", "no rows"),
        ("a,b\nx,y\n", "Its columns are: a and b. Name it with --text"),
        ("what a good film it is,positive\nwhat a bad film it is,negative\n", "first row must name the columns"),
        ("text,label\ngood,positive\ngood, or not,positive\n", "Row 3"),
        ('text,label\n"good,positive\nbad,negative\n', "unclosed double quote"),
        ("id,text\n1,good\n1,bad\n", "id 1 occurs more than once"),
        ("text,text\na,b\n", "two columns named text"),
        ("text\ncafé\n".encode("cp1252"), "not UTF-8"),
        ("text,label\ngood,up\nbad,down\n", "--label-map down=negative,up=positive"),
        ("text,label\ngood,2\nbad,1\n", "--label-map 1=negative,2=positive"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, content, message):
    assert message in refusal(written(tmp_path, content))


@pytest.mark.parametrize("name", ["broken.json", "broken.parquet", "broken.xlsx"])
def test_a_damaged_file_is_named(tmp_path, name):
    assert f"Cannot read {name}" in refusal(written(tmp_path, "{oops", name))


def test_a_missing_file_or_column_is_named():
    assert "no file nowhere.csv" in refusal("nowhere.csv")
    assert "Its columns are: text and label" in refusal(FRAME, text="body")


def test_permuted_label_numbers_stop_with_the_mapping_that_works():
    data = {"text": [f"good {n}" for n in range(20)] + [f"bad {n}" for n in range(20)], "label": [0] * 20 + [1] * 20}
    assert "--label-map 0=positive,1=negative" in refusal(data)
    for mapping, accuracy in [("0=positive,1=negative", 1), ({0: "negative", 1: "positive"}, 0)]:
        assert result_of(toy_agent(data, label_map=mapping), "score")["metrics"]["accuracy"] == accuracy


def test_a_model_that_always_says_one_class_is_not_taken_for_permuted():
    data = {"text": [f"bad {n}" for n in range(100)], "label": [1] * 90 + [0] * 10}
    assert result_of(toy_agent(data), "score")["metrics"]["accuracy"] == 0.1


def test_two_swapped_classes_among_many_are_noticed():
    numbers = np.arange(300) % 10
    data = {"text": list(map(str, numbers)), "label": [{3: 4, 4: 3}.get(number, number) for number in numbers]}
    with pytest.raises(InterroLangError, match="2=LABEL_2,3=LABEL_4,4=LABEL_3"):
        Agent(lambda texts: np.eye(10)[list(map(int, texts))], data)


def test_unnamed_classes_get_the_names_to_give():
    with pytest.raises(InterroLangError, match="--classes sour,glad"):
        Agent(toy_model, {"text": ["good", "bad"], "label": ["glad", "sour"]})


def test_classes_in_another_order_never_swap_the_models_own():
    def named(texts):
        return [{"negative": row[0], "positive": row[1]} for row in toy_model(texts)]

    agent = Agent(named, {"text": ["good", "bad"], "label": [0, 1]}, classes="positive,negative")
    assert result_of(agent, "id 0 | predict")["items"][0]["label"] == "positive"
    assert result_of(agent, "score")["metrics"]["accuracy"] == 1


def test_a_config_names_files_beside_it_and_fills_the_cards(tmp_path):
    written(tmp_path, FILES["plain.csv"])
    config = written(tmp_path, 'data = "data.csv"\n[modelcard]\nepochs = 4\n[datasheet]\nsource = "Mine"', "c.toml")
    chat = Agent(toy_model, classes="negative,positive", config=config).conversation()
    assert "epochs: 4" in chat.ask("modelcard field=epochs").text
    assert "source: Mine" in chat.ask("datasheet field=source").text
    assert "language: not recorded" in chat.ask("datasheet field=language").text
    assert "colour" in refusal(FRAME, colour="red")

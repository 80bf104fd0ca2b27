import pytest

from pyg_oneshot import InputError
from pyg_oneshot.io import entities
from pyg_oneshot.io.facts import Facts
from pyg_oneshot.io.labels import LabelRows
from pyg_oneshot.io.table_formats import read_table
from pyg_oneshot.io.text import File


def read_entities(path):
    return entities.read_entities(read_table(File(path), 2), Facts())


def with_entities(facts, path):
    return entities.with_entities(facts, [read_table(File(path), 2)])


@pytest.mark.parametrize(
    "text",
    [
        'qid\tname\tent_type\tdescription\nQ1\tLima\tcity|capital\ta "big" one\n',
        "id\tname\tkind\nQ1\tLima\tcity\nQ1\tLima\tcapital\n",
        "cityId:ID,title,founded:int,:LABEL\nQ1,Lima,1535,city;capital\n",
        "Nodes\n\nLabel,Name,Id\ncity; capital,Lima,Q1\n",
        "city_code,label,category\nQ1,Lima,city|capital\n",
        "Q1\tLima\tcity;capital\n",
        "id,key:ID,name,type,:LABEL\n7,Q1,Lima,big,city;capital\n",
        '{"id": "Q1", "name": "Lima", "category": ["city", "capital"]}',
    ],
)
def test_layouts(saved, text):
    assert read_entities(saved(text)) == {"Q1": ("Lima", ["capital", "city"])}


def test_names_or_types_alone(saved):
    assert read_entities(saved("1\tNA\n2\tName\n")) == {"1": ("NA", []), "2": ("Name", [])}
    assert read_entities(saved("name,type\nLima,city\n")) == {"Lima": (None, ["city"])}
    assert read_entities(saved("id,name,type\n007,,\n")) == {"007": (None, [])}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,name\n1,a\n1,b\n", "line 3: '1' is named both 'a' and 'b'"),
        ("id,name\n,a\n", "line 2: the id is empty"),
        ("id,name\n1,Washington, D.C.\n", "line 2: 3 cells where 2"),
        ("id,height\n1,2\n", "no name or type column"),
        ("a,city\nb,city\n", "names or types"),
        ("a\nb\n", "expected an id, a name"),
    ],
)
def test_mistakes(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_entities(saved(text))


def test_rows_are_matched_by_id_or_else_by_name(saved, caplog):
    path = saved('id,name,type\nQ1,"Lima, Peru",city\nQ2,Peru,country\nQ3,Chile,country\n')
    by_id = with_entities(Facts(LabelRows(3, [("Q1", "in", "Q2"), ("Q9", "in", "Q2")])), path)
    assert by_id.names == {"Q1": "Lima, Peru", "Q2": "Peru", "Q3": "Chile"}
    assert by_id.entities == ["Q1", "Q2", "Q3"]
    assert "no row for 1 of the graph's 3 entities, such as 'Q9'" in caplog.text

    by_name = with_entities(Facts(LabelRows(3, [('"Lima, Peru"', "in", "Peru")])), path)
    assert by_name.names == {}
    assert by_name.types == {'"Lima, Peru"': ["city"], "Peru": ["country"], "Chile": ["country"]}

    with pytest.raises(InputError, match="none of its ids or names is in the graph"):
        with_entities(Facts(LabelRows(3, [("a", "r", "b")])), path)


@pytest.mark.parametrize("head", ["Q1", "Lima"])
def test_many_type_rows_are_sorted_a_bounded_number_of_times(saved, monkeypatch, head):
    sorted_counts = []

    def count_sorted(items):
        sorted_counts.append(len(items))
        return sorted(items)

    monkeypatch.setattr(entities, "sorted", count_sorted, raising=False)
    types = [f"t{index:03}" for index in range(500)]
    # One id has all the types, or as many ids share one name.
    rows = [f"{'Q1' if head == 'Q1' else name},Lima,{name}\n" for name in reversed(types)]
    path = saved("id,name,type\n" + "".join(rows))
    facts = with_entities(Facts(LabelRows(3, [(head, "r", head)])), path)
    assert facts.types == {head: types}
    assert sum(sorted_counts) <= 4 * len(types)

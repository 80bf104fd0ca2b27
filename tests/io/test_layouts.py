"""What a table says beside its three columns: negation, direction, id spaces and names."""

import pytest
from reading import message

from pyg_oneshot import KnowledgeGraph

read = KnowledgeGraph.read
ARB = [("a", "r", "b")]


@pytest.mark.parametrize(
    "text",
    [
        "subject,predicate,object,relation,negated\na,r,b,x,\na,r,c,x,TRUE\n",
        "#curie_map:\n" * 150 + "subject_id\tpredicate_id\tobject_id\tpredicate_modifier\n"
        "a\tr\tb\t\na\tr\tc\tNot\n",
        "head,relation,tail,qualifier\na,r,b,often\na,r,c,NOT|enables\n",
        "head,relation,tail,label\na,r,b,1\na,r,c,0\n",
        "~from,~label,~to,negated:Bool\na,r,b,false\na,r,c,true\n",
        "subject_id,predicate_id,object_id,mapping_justification\na,r,b,\na,r,sssom:NoTermFound,\n",
        '{"subject": "a", "predicate": "r", "object": "b"}\n'
        '{"subject": "a", "predicate": "r", "object": "c", "negated": true}\n',
    ],
    ids=range(7),
)
@pytest.mark.parametrize("columns", [None, [1, 2, 3]])
def test_a_denied_row_is_no_fact(saved, caplog, text, columns):
    assert read(saved(text), columns=columns).triples() == ARB
    assert "negated or marked wrong (1;" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "Source,Target,Type,Kind,Id,Label\na,b,Undirected,r,0,\nc,a,Directed,r,1,\n",
        "Source,Target,Type,Kind,Label\na,b,Mutual,,r\nc,a,Directed,,r\n",
        "source,target,interaction,directed\na,b,r,false\nc,a,r,true\n",
    ],
)
def test_an_undirected_edge_holds_both_ways(saved, text):
    assert read(saved(text)).triples() == [*ARB, ("b", "r", "a"), ("c", "r", "a")]


@pytest.mark.parametrize(
    "text",
    [
        "head,relation,tail,label\na,r,b,0\na,r,c,2\n",
        "head,relation,tail,status\na,r,b,active\na,r,c,retired\n",
        "head,relation,tail,negative\na,r,b,1\na,r,c,12\n",
        ":START_ID,:TYPE,:END_ID,type\na,r,b,mutual\na,r,c,directed\n",
        "source,type,target\na,DIRECTED,b\na,DIRECTED,c\n",
        "source\tmetaedge\ttarget\na\tr\tb\na\tr\tc\n",
        "| head | relation | tail |\n|---|:---|---|\n| a | r | b |\n| a | r | c |\n",
    ],
)
def test_columns_that_only_look_like_marks(saved, text):
    path = saved(text, "edges.sif" if "metaedge" in text else "edges.txt")
    assert [(head, tail) for head, _, tail in read(path).triples()] == [("a", "b"), ("a", "c")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Source,Type,Target\na,Undirected,b\n", "no relation column"),
        (":START_ID,role,:END_ID\na,x,b\n", "no relation column"),
        ("item,itemLabel,land\nhttp://x/a,A,http://x/b\n", "relation=NAME"),
        ("who,relation,firm,from,to\na,r,b,2001,2005\n", "holds dates"),
        ("a,0.5,b\nb,0.7,c\n", "column 2 holds numbers"),
        ("".join(f"g{i},h{i},{i or 'NA'}\n" for i in range(20, -1, -1)), "column 3 holds numbers"),
        ("a,r,b,1\na,r,c,-1\n", "call it verdict"),
        ("x,y,z\nQ1,P1,Q2\nQ2,P1,Q3\nQ3,P1,Q4\n", "--no-header"),
    ],
    ids=range(8),
)
def test_tables_that_would_give_wrong_facts(saved, text, cause):
    assert cause in message(read, saved(text))


def test_not_in_a_table_without_a_header(saved):
    path = saved("!gaf-version: 2.2\ndb\ta\tenables\tb\ndb\ta\tNOT|enables\tc\n")
    assert read(path, columns=[2, "relation=r", 4]).triples() == ARB


def test_a_direction_is_no_relation(saved):
    path = saved("Source,Target,Type\na,b,Undirected\n")
    assert "relation=NAME" in message(read, path)
    assert read(path, columns=[1, "relation=r", 2]).triples() == [*ARB, ("b", "r", "a")]


@pytest.mark.parametrize(
    "text",
    [
        "subject,relation,:END_ID,object,:TYPE,p:START_ID\nx,x,b,x,r,a\n",
        "~id,~from,~to,~label,source,type\n0,a,b,r,x,x\n",
        "subject,from,to,type\nx,a,b,r\n",
        "source,source_id,source_type,relation,target\na,x,x,r,b\n",
        "PARTICIPANT_A\tINTERACTION_TYPE\tPARTICIPANT_B\tPATHWAY\na\tr\tb\tx\n"
        "\nPARTICIPANT\tPARTICIPANT_TYPE\tPARTICIPANT_NAME\n",
    ],
)
def test_a_property_does_not_beat_a_field(saved, text):
    graph = read(saved(text, "edges.sif" if "PATHWAY" in text else "edges.csv"))
    assert (graph.triples(), graph.names, graph.types) == (ARB, {}, {})


APART = [("Author:1", "wrote", "Book:1"), ("Author:1", "wrote", "Book:2")]


def test_ids_of_two_types_stay_apart(saved):
    edges = saved(
        "head,head_type,relation,tail,tail_type\n1,Author,wrote,1,Book\n1,Author,wrote,2,Book"
    )
    graph = read(edges, saved("id,type,name\n1,Author,Jane\n1,Book,Emma\n2,Book,Sanditon", "n"))
    assert graph.triples() == APART
    assert graph.names == {"Author:1": "Jane", "Book:1": "Emma", "Book:2": "Sanditon"}
    assert graph.types["Book:2"] == ["Book"]


def test_neo4j_id_spaces_across_files(saved):
    edges = [
        saved(":START_ID(Author),:END_ID(Book),:TYPE\n1,2,wrote\n", "wrote.csv"),
        saved(":START_ID(Book),:END_ID(Book),:TYPE\n1,2,cites\n", "cites.csv"),
    ]
    nodes = [saved("id:ID(Author),name\n1,Jane", "a"), saved("id:ID(Book),name\n1,Emma", "b")]
    assert read(edges[0]).triples() == [("1", "wrote", "2")]
    graph = read(edges, nodes)
    assert graph.triples() == [APART[1], ("Book:1", "cites", "Book:2")]
    assert graph.names == {"Author:1": "Jane", "Book:1": "Emma"}
    assert "could be in any of ['Author', 'Book']" in message(read, saved("1,likes,3\n"), nodes)


def test_a_name_with_two_types_is_asked_about(saved):
    rows = "head_type,relation,tail{0},tail_type\nParis,city,in,X,land\nParis,man,in,Y,land\n"
    path = saved("head," + rows.format(""))
    assert "--columns 1 3 4" in message(read, path)
    assert read(path, columns=[1, 3, 4]).types["Paris"] == ["city", "man"]
    graph = read(saved("head_id," + rows.format("_id")))
    assert graph.entities == ["X", "Y", "city:Paris", "man:Paris"]


def test_ids_that_their_names_contradict(saved):
    path = saved("source_id,source,relation,target_id,target\n1,Jane,wrote,1,Emma\n")
    assert "named both 'Jane' and 'Emma'" in message(read, path)
    assert read(path, columns=[2, 3, 5]).triples() == [("Jane", "wrote", "Emma")]


@pytest.mark.parametrize(
    ("header", "name"), [("head_index,relation,tail_index", "A"), ("head_id,relation,tail_id", "B")]
)
def test_an_index_is_not_an_id(saved, header, name):
    nodes = saved("index,id,name\n0,1,A\n1,0,B\n", "nodes")
    assert read(saved(f"{header}\n0,r,1\n"), nodes).names["0"] == name
    assert "ids or its indices" in message(read, saved("0,r,1\n"), nodes)
    assert read(saved("0,r,1\n"), saved("index,id,name\n0,7,A\n1,8,B\n", "n")).names["0"] == "A"


def test_a_relation_does_not_take_the_name_of_an_entity_with_its_number(saved):
    graph = read(saved("1\t0\t2\n2\tP1\t0\n"), saved("0\tAlice\n1\tBob\n2\tRome\nP1\tin", "n"))
    assert [graph.display_relation(i) for i in range(2)] == ["0", "in"]


def test_openke_with_its_names(saved):
    saved("2\nNew York\t0\nUSA\t1\n", "entity2id.txt")
    saved("1\nlies in\t0\n", "relation2id.txt")
    saved("1\n1 0 0\n", "test2id.txt")
    graph = read(saved("1\n0 1 0\n", "train2id.txt").parent).add([("USA", "lies in", "USA")])
    assert graph.triples() == [("0", "0", "1"), ("1", "0", "0"), ("1", "0", "1")]
    assert (graph.display(0), graph.display_relation(0)) == ("New York", "lies in")


@pytest.mark.parametrize("text", ["a r b\na r c d\nlone\n", "a\tr\tb\tc\td\na\tr\tb\nlone\n"])
def test_sif(saved, text):
    graph = read(saved(text, "net.sif"))
    assert graph.triples() == [("a", "r", tail) for tail in "bcd"]
    assert "lone" in graph.entities


@pytest.mark.parametrize("text", ["a\tr\tb\na\tr\tb\na\tr\tc\td\n", "a\tr\tb\tc\na\tr\td\n"])
def test_sif_under_another_name_is_pointed_out(saved, text):
    assert "end the file's name in .sif" in message(read, saved(text))

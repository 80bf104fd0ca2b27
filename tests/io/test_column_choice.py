"""A table whose head, relation or tail could be in other columns is refused with advice."""

import io
import re
import shlex

import pandas as pd
import pytest
from reading import message

from pyg_oneshot import InputError
from pyg_oneshot.data.convert import dataframe_facts
from pyg_oneshot.io.entities import with_entities
from pyg_oneshot.io.triples import read_facts, read_triples


@pytest.fixture(params=["file", "dataframe"])
def read_table(request, saved):
    def read(text, columns=None):
        if request.param == "file":
            return read_triples(saved(text), columns=columns)
        frame = pd.read_csv(io.StringIO(text), dtype=str)
        return list(with_entities(dataframe_facts(frame, columns), []).triples)

    return read


@pytest.mark.parametrize(
    ("header", "row", "suspect", "columns"),
    [
        ("drug,relation,target,source", "a,r,b,db", "source", [1, 2, 3]),
        ("Drug,Target,Relation,Source", "a,b,r,db", "Source", [1, 3, 2]),
        ("source,drug,relation,target", "db,a,r,b", "source", [2, 3, 4]),
        ("subject,predicate,target,source", "a,r,b,db", "source", [1, 2, 3]),
        ("gene,relation,object,source_id", "a,r,b,db", "source_id", [1, 2, 3]),
        ("drug,relation,disease,source,target", "a,r,b,db,x", "source", [1, 2, 3]),
        ("person,relation,company,from,to", "a,r,b,Mar 2001,present", "from", [1, 2, 3]),
        ("start,end,person,relation,company", "1/2/99,3/4/05,a,r,b", "start", [3, 4, 5]),
        ("from,to,person,relation,company", "2001-03-01,2005-01-01,a,r,b", "from", [3, 4, 5]),
        ("gene,disease,relation,start,end", "a,b,r,120,480", "start", [1, 3, 2]),
        ("head,relation,company,to", "a,r,b,spring", "to", [1, 2, 3]),
        ("head,verb,tail,type", "a,r,b,curated", "type", [1, 2, 3]),
        ("head,tail,label", "a,b,false", "label", None),
    ],
)
def test_attribute_is_not_taken_for_a_role(read_table, header, row, suspect, columns):
    text = f"{header}\n{row}\n"
    error = message(read_table, text)
    assert repr(suspect) in error
    assert "--columns" in error
    assert columns is None or read_table(text, columns) == [("a", "r", "b")]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("source,relation,target,weight", "a,r,b,0.5"),
        ("source,target,relation,curator,journal", "a,b,r,x,y"),
        ("project,source,relation,target", "x,a,r,b"),
        ("id,dataset,evidence,from,to,type", "e1,x,y,a,b,r"),
        ("source,weight,target,relation", "a,1,b,r"),
        ("source,source_db,relation,target", "a,x,r,b"),
        ("role,relation,source,target", "x,r,a,b"),
        ("target,relation,source,curator", "b,r,a,x"),
        ("head,relation,tail,source,from,to", "a,r,b,db,2001,2005"),
    ],
)
def test_edge_list_with_attributes_is_read(read_table, header, row):
    assert read_table(f"{header}\n{row}\n") == [("a", "r", "b")]


def test_shared_entities_confirm_source_and_target(read_table):
    text = "role,relation,target,source\nx,r,b,a\ny,r,c,b\n"
    assert read_table(text) == [("a", "r", "b"), ("b", "r", "c")]


def test_node_link_attributes_are_not_rivals(saved):
    edge = '{"role": "x", "relation": "r", "venue": "y", "source": "a", "target": "b"}'
    assert read_triples(saved(f'{{"nodes": [], "links": [{edge}]}}')) == [("a", "r", "b")]


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("person_id,relation,company_id", None),
        ("AuthorID,Relation,BookID", None),
        ("user,relation,movie", None),
        ("Student No,relation,Course No", None),
        ("from_person_id,relation,to_company_id", None),
        ("drug_id,relation,target_id", None),
        ("person.id,type(r),company.id", None),
        ("person_key,verb,company_key", ["person_key", "verb", "company_key"]),
        ("person_id,note,company_id", [1, "relation=r", 3]),
    ],
)
def test_ids_of_two_tables_need_their_types(read_table, header, columns):
    text = f"{header}\n1,r,2\n2,r,3\n"
    error = message(read_table, text, columns)
    separate, merged = map(shlex.split, re.findall(r"\(--columns (.*?)\)(?:;|$)", error))
    assert (
        len({label for head, _, tail in read_table(text, separate) for label in (head, tail)}) == 4
    )
    assert read_table(text, merged) == [("1", "r", "2"), ("2", "r", "3")]


def test_typed_ids_match_the_entities_file(saved):
    facts = read_facts(
        saved("1,works at,1\n"),
        saved("id,type,name\n1,Person,Ida\n1,Company,Acme\n", "entities.csv"),
        columns=["1=Person", 2, "3=Company"],
    )
    assert list(facts.triples) == [("Person:1", "works at", "Company:1")]
    assert facts.names == {"Person:1": "Ida", "Company:1": "Acme"}


def test_one_type_alone_is_refused(saved):
    assert "both the head" in message(read_triples, saved("1,r,1\n"), columns=["1=Person", 2, 3])


def test_id_linked_to_itself_reveals_two_tables(read_table):
    assert "'1' is in both" in message(read_table, "company_id,relation,manager_id\n1,r,1\n")


@pytest.mark.parametrize(
    "text",
    [
        "source_id,relation,target_id\n1,r,1\n1,r,2\n",
        "from_user_id,relation,to_user_id\n1,r,2\n2,r,3\n",
        "gene1,relation,gene2\n1,r,2\n2,r,3\n",
        "parent_id,relation,child_id\n1,r,2\n2,r,3\n",
        "employee_id,relation,manager_id\n1,r,2\n2,r,3\n",
        "person_id,relation,company_id\n1,r,10\n2,r,10\n",
        "person_id,relation,company_id\nQ1,r,Q2\nQ2,r,Q3\n",
    ],
)
def test_ids_of_one_space_are_read(read_table, text):
    assert read_table(text) == [tuple(line.split(",")) for line in text.splitlines()[1:]]


@pytest.mark.parametrize("order", [(0, 2, 1), (1, 0, 2)], ids=["last", "first"])
@pytest.mark.parametrize(
    "text",
    [
        "Lyon,city in,France;Graz,city in,Austria;Emma,written by,Austen",
        "aspirin,treats,pain;insulin,treats,diabetes;aspirin,inhibits,cox1;statin,treats,gout",
        "Peru,capital,Lima;Mali,capital,Bamako;Chad,currency,Franc;Iran,currency,Rial;Cuba,capital,"
        "Havana",
        "a,P1,b;b,P1,c;c,P2,d;e,P2,f;g,P1,h;i,P2,j;d,P1,k;l,P2,m",
        "Ida,WORKS_AT,Acme;Rui,LIVES_IN,Porto;Osk,WORKS_AT,Heron",
    ],
)
def test_relation_in_another_column_is_refused(saved, text, order):
    facts = [tuple(row.split(",")) for row in text.split(";")]
    path = saved("".join(",".join(fact[index] for index in order) + "\n" for fact in facts))
    assert f"column {order.index(1) + 1} looks more like" in message(read_triples, path)
    assert read_triples(path, columns=[order.index(index) + 1 for index in range(3)]) == facts
    assert read_triples(saved(text.replace(";", "\n"))) == facts


@pytest.mark.parametrize(
    "text",
    [
        "Lyon,city in,France;Rhone,flows through,France;Spain,borders,France;Euro,used in,France",
        "aspirin,Class,NSAID;aspirin,Maker,Bayer;aspirin,Target,PTGS1;aspirin,Route,Oral",
        "Ida,LIKES,tea;Rui,SELLS,tea;Osk,GROWS,tea;Mara,HATES,tea",
    ],
)
def test_star_graph_is_read(saved, text):
    assert len(read_triples(saved(text.replace(";", "\n")))) == 4


@pytest.mark.parametrize(
    ("header", "row", "suspect"),
    [
        ("person,relation,company,from,to", "p{0},works at,c{0},0{0}-Apr-00,0{1}-Apr-00", "from"),
        ("person,relation,company,from,to", "p{0},works at,c{0},spring {0},spring {1}", "from"),
        ("gene,relation,target,source", "715{0},regulates,G{0},ENCODE", "source"),
        ("source,target,interaction,drug", "ChEMBL,G{0},inhibitor,drug{0}", "source"),
    ],
)
def test_provenance_and_periods_of_any_form_are_refused(read_table, header, row, suspect):
    text = "\n".join([header, *(row.format(number, number + 1) for number in range(1, 9))])
    with pytest.raises(InputError, match=f"'{suspect}'.*--columns"):
        read_table(text)


@pytest.mark.parametrize("column", ["qa_status", "state"])
def test_rejections_beside_a_third_value_are_refused(read_table, column):
    text = f"head,relation,tail,{column}\na,r,b,accepted\nc,r,d,new\ne,r,f,rejected\n"
    with pytest.raises(InputError, match=f"'rejected' in column '{column}'"):
        read_table(text)


def test_a_declined_row_is_no_fact(read_table):
    text = "head,relation,tail,status\na,r,b,approved\nc,r,d,declined\n"
    assert read_table(text) == [("a", "r", "b")]


def test_a_manager_shares_the_ids_of_employees_but_not_of_departments(read_table):
    text = "manager_id,relation,{}_id\n1,heads,2\n2,heads,3\n"
    assert read_table(text.format("employee")) == [("1", "heads", "2"), ("2", "heads", "3")]
    with pytest.raises(InputError, match="in both 'manager_id' and 'department_id'"):
        read_table(text.format("department"))

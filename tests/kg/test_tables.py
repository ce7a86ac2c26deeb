import logging
import random
import re
import shlex

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from helpers import facts_of
from pykeen.triples import TriplesFactory

import kelpie_sem
from kelpie_sem import KelpieError, load

FACTS = [(f"p{i}", ("knows", "likes")[i % 2], f"p{(i + 1) % 12}") for i in range(12)]
WRITTEN = {" ".join(fact) for fact in FACTS}


def table(header, row, delimiter=","):
    """Fill the row's pattern with each fact: s, p, o, their names S and O, and its number."""
    rows = [row.format(s=s, p=p, o=o, S=s.upper(), O=o.upper(), n=n) for n, (s, p, o) in enumerate(FACTS)]
    return "\n".join(filter(None, [header, *rows])).replace(",", delimiter) + "\n"


@pytest.mark.parametrize("delimiter", ",\t;| ")
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{s},{p},{o}"),
        ("edge_id,source,target,type", "e{n},{s},{o},{p}"),
        ("src,dst,edge_type", "{s},{o},{p}"),
        ("source,metaedge,target", "{s},{p},{o}"),
        ("Source,Target,Type,Id,Label,Weight", "{s},{o},Directed,{n},{p},1.0"),
        (":START_ID,since:int,:END_ID,:TYPE", "{s},19{n},{o},{p}"),
        ("id,subject,predicate,object,relation,knowledge_source", "u{n},{s},{p},{o},RO:1,lab"),
        ("fromNode,toNode,relType", "{s},{o},{p}"),
        ("drug,disease,relation", "{s},{o},{p}"),
        ("rel_id,head,tail,rel_type", "{n},{s},{o},{p}"),
    ],
)
def test_exports_of_edges_give_the_same_facts(write, header, row, delimiter):
    assert facts_of(load(write("edges.txt", table(header, row, delimiter)))) == WRITTEN


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{s},{o},{p}"),
        ("", "{p},{s},{o}"),
        ("", "{s},{p},{o},0.{n}"),
        ("relation,x_index,x_id,x_name,y_index,y_id,y_name", "{p},{s},7,{S},{o},7,{O}"),
        ("source,target,type,verb", "{s},{o},Directed,{p}"),
        ("source,target,type,label", "{s},{o},{p},{p}!"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_columns_that_read_it(write, header, row):
    path = write("edges.csv", table(header, row))
    with pytest.raises(KelpieError, match="--columns") as refusal:
        load(path)
    columns = shlex.split(re.search(r"as in --columns ([^;.]*)", str(refusal.value))[1])
    assert facts_of(load(path, columns=columns)) == WRITTEN


def test_tails_in_the_middle_are_caught_where_they_never_join_the_heads(write):
    draw = random.Random(0).randrange
    rows = "".join(f"drug{draw(200)}\tillness{draw(60)}\tr{draw(3)}\n" for _ in range(1000))
    with pytest.raises(KelpieError, match="--columns 1 3 2"):
        load(write("kg.tsv", rows))


def test_a_list_of_edges_needs_a_name_for_its_one_relation(write):
    path = write("edges.csv", table("source,target,weight", "{s},{o},0.5"))
    with pytest.raises(KelpieError, match="--columns source =related target"):
        load(path)
    assert load(path, columns=["source", "=near", "target"]).relations.terms == ["near"]
    with pytest.raises(KelpieError, match="No table of facts has the columns a, b, c"):
        load(write("kg.csv", table("s,p,o", "{s},{p},{o}")), columns=["a", "b", "c"])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,name,kind", "{s},{S},Person"),
        ("id,category,name,provided_by", "{s},Person|Agent,{S},lab"),
        ("personId:ID,name,:LABEL", "{s},{S},Person;Agent"),
        ("Id,Label,Category", "{s},{S},Person"),
        ("node_id,label,name", "{s},Person,{S}"),
    ],
)
def test_tables_of_nodes_give_names_and_classes(cli, write, header, row):
    files = write("edges.tsv", table("", "{s},{p},{o}", "\t")), write("nodes.csv", table(header, row))
    for kg in (load(*files), load(*files, columns=[1, 2, 3]), load(files[0].parent)):
        assert (facts_of(kg), kg.names.label("p3")) == (WRITTEN, "P3")
        assert "Person" in kelpie_sem.Reasoner(kg).classes("P3")
    run = cli("inspect", *files, "--format", "json")
    assert [each["kind"] for each in run.json["tables"].values()] == ["facts", "nodes"]
    assert f"entities from {header.partition(',')[0]}" in run.err


def test_ids_are_the_terms_and_the_names_beside_them_their_labels(write, caplog):
    kg = load(
        write("1.csv", table("head_name,head_id,relation,tail_id,tail_name,tail_type", "{S},{s},{p},{o},{O},Person"))
    )
    assert (facts_of(kg), kg.names.label("p3"), len(kg.types)) == (WRITTEN, "P3", 12)
    with pytest.raises(KelpieError, match="never join"):
        load(write("2.csv", table("head_name,relation,tail_id", "{S},{p},{o}")))
    load(write("3.csv", table("", "{s},{p},{o}")), write("nodes.csv", table("id,name", "{n},{S}")))
    assert "describes no entity of the facts" in caplog.text


def test_neo4j_keeps_id_spaces_apart_and_has_both_kinds_in_one_export(write):
    people, films = write("p.csv", "id:ID(P),name\n1,Ann\n"), write("f.csv", "id:ID(F),title\n1,Up\n")
    kg = load(people, films, write("e.csv", ":START_ID(P),:END_ID(F),:TYPE\n1,1,SAW\n"))
    assert list(map(kg.names.label, kg.triple(kg.facts[0]))) == ["Ann", "SAW", "Up"]
    kg = load(
        write("all.csv", '"_id","_labels","name","_start","_end","_type"\n0,:A:B,Ann,,,\n1,:A,Bob,,,\n,,,0,1,R\n')
    )
    assert (facts_of(kg), kelpie_sem.Reasoner(kg).classes("Ann")) == ({"0 R 1"}, ["A", "B"])


def test_openke_has_its_names_beside_it_and_a_folder_its_split(write):
    write("entity2id.txt", "3\nNew York\t0\nb\t1\nc\t2\n")
    write("relation2id.txt", "1\nnear\t0\n")
    write("test2id.txt", "1\n0 2 0\n")
    path = write("train2id.txt", "2\n0 1 0\n1 2 0\n")
    kg = load(path.parent)
    assert (facts_of(kg), facts_of(kg, kg.test)) == ({"New York near b", "b near c"}, {"New York near c"})
    with pytest.raises(KelpieError, match="promises 3 facts"):
        load(write("train2id.txt", "3\n0 1 0\n1 2 0\n"))


@pytest.mark.parametrize(("heading", "true", "false"), [("negated", "", "True"), ("label", "1", "0")])
def test_a_negated_row_is_no_fact(write, heading, true, false):
    kg = load(write("kg.csv", f"subject,predicate,object,{heading}\na,p,b,{true}\na,p,c,{false}\n"))
    assert (facts_of(kg), kg.left_out["negated rows"]) == ({"a p b"}, 1)


def test_sif_has_several_objects_in_a_row(write):
    assert facts_of(load(write("kg.sif", "a pp b c\nlonely\nb pd c\n"))) == {"a pp b", "a pp c", "b pd c"}


def test_bad_rows_are_named_or_skipped(write):
    path = write("kg.csv", 'subject,relation,object\n"a\nb",p,b\nb,p,\nc,p,d,e\n')
    with pytest.raises(KelpieError, match=r"line 5: .*--skip-bad-lines"):
        load(path)
    kg = load(path, skip_bad_lines=True)
    assert (len(kg.facts), kg.left_out["lines that could not be read"]) == (1, 2)


def test_names_that_only_look_alike_are_one_entity(write, caplog):
    kg = load(write("kg.csv", "Zo\u00eb,knows,Ann Oak\nZoe\u0308,likes,Ann\u00a0Oak\n"))
    assert (len(kg.entities), "Ann Oak, Zo" in caplog.text) == (2, True)


def test_text_in_the_answer_to_a_sparql_query_is_no_entity(write):
    for text in (
        '?s\t?p\t?o\n<e:/a>\t<e:/p>\t<e:/b>\n<e:/a>\t<e:/q>\t"be kind"\n',
        "s,p,o\ne:/a,e:/p,e:/b\ne:/a,e:/q,be kind\n",
    ):
        kg = load(write("kg.tsv", text))
        assert (facts_of(kg), [value.text for value in kg.values]) == ({"a p b"}, ["be kind"])


@pytest.mark.filterwarnings("error:.*load_merged_cells")
def test_a_workbook_has_its_edges_and_nodes_on_two_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        [None, "My graph"],
        [],
        [None, "from", "relation", "to"],
        [None, 1, "knows", 2],
        [None, 2, "knows", "007"],
    ]:
        book.active.append(row)
    nodes = book.create_sheet("nodes")
    for row in [["id", "name"], [1, "Ann"]]:
        nodes.append(row)
    book.save(tmp_path / "kg.xlsx")
    kg = load(tmp_path / "kg.xlsx")
    assert (facts_of(kg), kg.names.label("1")) == ({"1 knows 2", "2 knows 007"}, "Ann")


def test_parquet_and_json_records(tmp_path):
    frame = pd.DataFrame(FACTS, columns=["head", "relation", "tail"]).sample(frac=1, random_state=0)
    frame.to_parquet(tmp_path / "kg.parquet")
    frame.to_json(tmp_path / "kg.json", orient="records")
    frame.to_json(tmp_path / "kg.jsonl", orient="records", lines=True)
    for name in ("kg.parquet", "kg.json", "kg.jsonl"):
        assert facts_of(load(tmp_path / name)) == WRITTEN


def test_what_is_in_memory_loads_with_labels_and_types_beside_it():
    by_key, by_attribute = nx.MultiDiGraph([(s, o, p) for s, p, o in FACTS]), nx.DiGraph()
    by_attribute.add_edges_from((s, o, {"relation": p, "weight": 2}) for s, p, o in FACTS)
    for source in (
        FACTS,
        iter(FACTS),
        np.array(FACTS),
        pd.DataFrame(FACTS),
        pd.DataFrame(FACTS, columns=["source", "type", "target"])[["target", "source", "type"]].astype("category"),
        pl.DataFrame(FACTS, schema=["s", "p", "o"], orient="row"),
        TriplesFactory.from_labeled_triples(np.array(FACTS), create_inverse_triples=True),
        by_key,
        by_attribute,
    ):
        kg = load(source, labels=pd.Series({"p1": "Ann"}), types={"p1": ["Cat", "Pet"], "p2": "Dog"})
        assert (facts_of(kg), kelpie_sem.Reasoner(kg).classes("Ann")) == (WRITTEN, ["Cat", "Pet"])


def test_an_undirected_graph_is_symmetric_and_its_nodes_have_names():
    graph = nx.path_graph(3)
    graph.nodes[0].update(name="Ann", kind="Cat")
    logic = kelpie_sem.Reasoner(load(graph))
    assert (logic.entails((1, "linked to", "Ann")).status, logic.classes("Ann")) == ("entailed", ["Cat"])


def test_a_missing_value_in_a_frame_is_named_and_leaves_whole_numbers_whole(caplog):
    caplog.set_level(logging.INFO)
    frame = pd.DataFrame({"head": [1, 2], "relation": "p", "tail": [2, None]})
    with pytest.raises(KelpieError, match="frame 1, row 2"):
        load(frame)
    assert facts_of(load(frame, skip_bad_lines=True)) == {"1 p 2"}
    assert "subjects from head" in caplog.text
    with pytest.raises(KelpieError, match=r"load\(\*paths\)"):
        load(["a.ttl", "b.ttl"])


def test_hetionet_loads_as_it_is(data):
    kg = load(data / "hetionet")
    assert (len(kg.facts), len(kg.relations), len(kg.test) > 0) == (48_952, 10, True)
    assert kelpie_sem.Reasoner(kg).classes("Montelukast") == ["Compound"]


def test_a_table_with_tabs_may_have_a_cell_over_two_lines_and_quotes_in_its_names(write):
    nodes = write("nodes.tsv", 'id\tname\tkind\na\t"Ann\nOak"\tCat\n')
    kg = load(write("kg.tsv", 'a\tp\t"Al\nb\tp\t12"\n'), nodes)
    assert (kg.entities.terms, kg.names.label("a")) == (['"Al', '12"', "a", "b"], "Ann\nOak")


def test_titles_and_relations_that_are_spelt_alike_are_reported(cli, write):
    notes = cli("inspect", write("kg.csv", "My graph\na,knows,b\nb,Knows,c\n")).err
    assert "1 row above the table taken for a title" in notes
    assert "spelt alike, and are read as different: Knows and knows" in notes

import bz2
import gzip
import json
import lzma
import random
import subprocess
import sys

import owlready2
import pytest
import rdflib
from helpers import EX, PREFIXES, facts_of, graph, parsed, server, short
from hypothesis import given
from hypothesis import strategies as st
from rdflib.compare import isomorphic

import kelpie_sem
from kelpie_sem import KelpieError
from kelpie_sem.kg import limits

RDF_XML = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://example.org/">\n{}\n</rdf:RDF>'
)
LINK = '<rdf:Description rdf:about="http://example.org/a"><e:p rdf:resource="http://example.org/b"/></rdf:Description>'
SYNTAXES = {"ttl": "turtle", "nt": "nt", "rdf": "xml", "trig": "trig", "nq": "nquads", "jsonld": "json-ld", "n3": "n3"}
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".XZ": lzma.compress}

names = st.text("abcé中_(),'1", min_size=1, max_size=4).map(lambda name: EX + name)
triples = st.sets(st.tuples(names, st.sampled_from([EX + "p", EX + "q"]), names), min_size=1, max_size=12)


@pytest.mark.parametrize("ending", SYNTAXES)
@given(facts=triples, packing=st.sampled_from(list(PACKERS)), alias=st.sampled_from([None, "OWL", "n3"]))
def test_every_syntax_gives_the_same_graph_under_any_ending(tmp_path_factory, ending, facts, packing, alias):
    dataset = rdflib.Dataset()
    named = dataset.graph(rdflib.URIRef(EX + "g"))
    for fact in facts:
        named.add(tuple(map(rdflib.URIRef, fact)))
    text = (dataset if ending in {"trig", "nq", "jsonld"} else named).serialize(format=SYNTAXES[ending])
    path = tmp_path_factory.mktemp("syntax") / f"kg.{alias or ending}{packing}"
    path.write_bytes(PACKERS[packing](text.encode()))
    for kg in (kelpie_sem.load(path), kelpie_sem.load(dataset)):
        assert set(map(kg.triple, kg.facts)) == facts


@given(
    facts=triples,
    delimiter=st.sampled_from("\t,;"),
    top=st.sampled_from(
        [[], [["subject", "predicate", "object"]], [["My graph", "", ""], [], ["Head", "Relation", "Tail"]]]
    ),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_every_table_layout_gives_the_same_graph(tmp_path_factory, facts, delimiter, top, newline, mark):
    rows = [delimiter.join(f'"{cell}"' if "," in cell else cell for cell in row) for row in [*top, *sorted(facts)]]
    path = tmp_path_factory.mktemp("table") / "kg.csv"
    path.write_bytes((mark + newline.join(rows)).encode())
    kg = kelpie_sem.load(path)
    assert set(map(kg.triple, kg.facts)) == facts


def test_names_in_a_table_stay_as_written(write):
    kg = kelpie_sem.load(write("kg.tsv", 'NA\tis\tnull\n007\tis\t7\n"Weird_Al"_Y\tis\t/m/0\n'))
    assert kg.entities.terms == ['"Weird_Al"_Y', "/m/0", "007", "7", "NA", "null"]


def test_a_header_gives_the_order_of_the_columns(write):
    assert facts_of(kelpie_sem.load(write("kg.csv", "source,target,relation,weight\na,b,p,1\n"))) == {"a p b"}


def test_a_header_is_told_from_data(write, caplog):
    assert facts_of(kelpie_sem.load(write("1.csv", "Person,Relation,Thing\na,p,b\nPerson,Relation,Thing\n"))) == {
        "a p b"
    }
    assert facts_of(kelpie_sem.load(write("2.csv", "s,p,o\na,p,b\n"))) == {"s p o", "a p b"}
    assert len(kelpie_sem.load(write("3.csv", "Wer;Was;Wen\n" + "".join(f"a;p;b{i}\n" for i in range(20)))).facts) == 21
    assert "If it is a header" in caplog.text


def test_types_of_a_table_come_from_rows_or_from_a_table_of_classes(write):
    facts = write("kg.tsv", "a\tp\tb\na\trdf:type\tCat\nCat\trdfs:subClassOf\tAnimal\na\trdfs:label\tTom\n")
    kg = kelpie_sem.load(facts, write("classes.csv", "entity,classes\nb,\"{'Dog', 'Pet'}\"\n"))
    logic = kelpie_sem.Reasoner(kg)
    assert (facts_of(kg), logic.classes("Tom"), logic.classes("b")) == ({"a p b"}, ["Animal", "Cat"], ["Dog", "Pet"])


def test_ids_do_not_depend_on_order_or_on_the_split_into_files(write):
    lines = [f":e{i % 17} :p{i % 3} :e{i * 7 % 23} .\n" for i in range(60)]
    whole = kelpie_sem.load(write("whole.ttl", PREFIXES + "".join(lines)))
    random.Random(0).shuffle(lines)
    halves = [write(f"{i}.ttl", PREFIXES + "".join(lines[i::2])) for i in range(2)]
    assert kelpie_sem.load(*halves).fingerprint == whole.fingerprint
    assert kelpie_sem.load(halves[0]).fingerprint != whole.fingerprint


def test_only_links_between_named_individuals_are_facts_and_all_else_is_counted(write):
    text = """
        : a owl:Ontology ; :creator :someone .
        :Cat a owl:Class ; :source :book ; rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :p ; owl:hasValue :b ] .
        :note a owl:AnnotationProperty .  :why a owl:Axiom ; owl:annotatedSource :a ; :source :book .
        :a a :Cat ; :p :b, :b, :a, [ :p :b ] ; :age 3 ; :note :b ; rdfs:seeAlso :b ; :list ( :a :b ) .
        :Eagle a owl:Class, :Species ; :p :b .  <relative> :p <#other> ."""
    kg = kelpie_sem.load(write("kg.ttl", PREFIXES + text))
    assert facts_of(kg) == {"a p b", "a p a", "Eagle p b", "relative p other"}
    assert kg.left_out == {
        "annotations": 4,
        "links from a class": 1,
        "duplicates": 1,
        "links to or from a blank node": 3,
    }
    kept = len(kg.facts) + len(kg.types) + len(kg.schema) + len(kg.values)
    assert kept + kg.left_out.total() == sum(kg.triple_counts.values())


def test_blank_nodes_of_two_files_are_two_nodes(write):
    one = write("1.ttl", PREFIXES + ":a :p :b ; a _:x . ")
    other = write("2.ttl", PREFIXES + "_:x rdfs:subClassOf :Cat .")
    assert kelpie_sem.Reasoner(kelpie_sem.load(one, other)).classes("a") == []


def test_same_individuals_become_one_entity():
    kg = graph(":z :p :b, :c . :a :p :b . :a owl:sameAs :z ; a :Cat . :y owl:sameAs :a .")
    assert facts_of(kg) == {"z p b", "z p c"}
    assert kg.entity(":y") == kg.entity("z")
    assert short(kelpie_sem.Reasoner(kg).classes("z")) == "Cat"


def test_the_odd_terms_of_dumps_are_read(write):
    text = f'<{EX}50%_"x"|y> <{EX}p> <{EX}a b> .\n<{EX}a b> <{rdflib.RDFS.label}> "x"@zh-classical .\n'
    kg = kelpie_sem.load(write("kg.nt", text))
    assert kg.entities.terms == [f'{EX}50%_"x"|y', f"{EX}a b"]
    assert kg.entity("x") == 1


def test_what_an_n3_rule_quotes_is_no_fact(write):
    kg = kelpie_sem.load(write("kg.n3", PREFIXES + ":b is :p of :a . { ?x :p ?y . :c :p :d } => { ?y :p ?x } ."))
    assert facts_of(kg) == {"a p b"}


def test_owl_xml_reads_as_its_turtle_does(write):
    def named(tag, *names):
        return "".join(f'<{tag} abbreviatedIRI=":{name}"/>' for name in names)

    p, a = named("ObjectProperty", "p"), named("NamedIndividual", "a")
    text = f"""<?xml version="1.0"?><Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="{EX}" ontologyIRI="{EX}">
        <Prefix name="" IRI="{EX}"/><Declaration>{named("Class", "A")}</Declaration>
        <EquivalentClasses>{named("Class", "A", "B", "C")}</EquivalentClasses>
        <SubClassOf><ObjectUnionOf>{named("Class", "C", "D")}</ObjectUnionOf>{named("Class", "E")}</SubClassOf>
        <SubClassOf>{named("Class", "A")}<ObjectMinCardinality cardinality="1">{p}</ObjectMinCardinality></SubClassOf>
        <ObjectPropertyDomain>{p}{named("Class", "A")}</ObjectPropertyDomain>
        <SymmetricObjectProperty>{p}</SymmetricObjectProperty>
        <ObjectPropertyAssertion>{p}{a}<NamedIndividual IRI="b/"/></ObjectPropertyAssertion>
        <AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI>a</IRI><Literal>Ann</Literal>
        </AnnotationAssertion><HasKey>{named("Class", "A")}{p}</HasKey></Ontology>"""
    logic = kelpie_sem.Reasoner(kelpie_sem.load(write("kg.owl", text)))
    assert logic.kg.fingerprint == graph(f":a :p <{EX}b/> .").fingerprint
    assert short(logic.classes("Ann")) == short(logic.classes("b")) == "A B C E"


def test_labels_and_the_ways_to_name_a_term():
    kg = graph("""
        :a :p :b, :New_York, <http://example.org/x/Caf%C3%A9/>, <http://example.org/y/b> .
        :a rdfs:label "Anna"@de, "Ann"@en ; :name "A." .  :b skos:prefLabel "Bea" ; :name "B." .  :New_York :age 1 .
        :lonely a :Cat .""")
    assert [kg.names.label(term) for term in kg.entities.terms] == ["New York", "Ann", "Bea", "Café", "b"]
    assert {kg.entity(name) for name in (EX + "a", f"<{EX}a>", ":a", "a", "Ann", "anna", rdflib.URIRef(EX + "a"))} == {
        1
    }
    with pytest.raises(KelpieError, match=f"could be any of: {EX}b, {EX}y/b"):
        kg.entity("b")
    with pytest.raises(KelpieError, match="Did you mean :New_York"):
        kg.entity("New Yrok")
    with pytest.raises(KelpieError, match="has no facts"):
        kg.entity("lonely")


def test_held_out_facts_are_known_but_not_trained_on():
    kg = kelpie_sem.load(parsed(":a :p :b . :b :p :c ."), test=parsed(":a :p :b, :c, :new ."))
    assert facts_of(kg, kg.test) == {"a p c"}
    assert kg.fact(("a", "p", "c")) in kg.known
    assert kg.fingerprint == graph(":a :p :b . :b :p :c .").fingerprint
    assert kg.left_out.total() == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("kg.ttl", PREFIXES + ":a :p :b .\n:a :p .\n", r"kg\.ttl, line 5"),
        ("kg.n3", PREFIXES + ":a :p :b .\n:a :p .\n", r"kg\.n3, line 5"),
        ("kg.ttl", PREFIXES + ":a :p <b .\n:a :p <c> .\n", "line 4: an IRI lacks its closing"),
        ("kg.rdf", RDF_XML.format(LINK)[:-11], "line 2: not well-formed"),
        ("kg.rdf", RDF_XML.format(LINK + '\n<rdf:Description rdf:about="a" rdf:nodeID="b"/>'), "line 3"),
        ("kg.jsonld", '{"@id": "a",\n"p": }', "line 2"),
        ("kg.tsv", "a\tp\tb\na\tp\n", "line 2: a row needs"),
        ("kg.csv", "a,p,b\nParis, Texas,p,b\n", "line 2: it has more than 3 cells"),
        ("kg.tsv", "a\tp\tcafé".encode("cp1252"), "not UTF-8.*--encoding"),
        ("kg.ttl.gz", gzip.compress(PREFIXES.encode())[:-9], "Cannot read"),
        ("kg.owl", "Prefix(:=<http://example.org/>)\nOntology()", "functional syntax.*robot convert"),
        ("kg.owl", "# notes\nPrefix: : <http://example.org/>\nOntology: <x>", "Manchester syntax"),
        ("kg.ttl", "<!DOCTYPE html><html><body></body></html>", "web page"),
        ("kg.xlsx", "PK", "not a workbook"),
        ("kg.docx", "PK", "Cannot tell the syntax"),
    ],
)
def test_a_bad_file_is_refused_by_cause(write, name, content, message):
    with pytest.raises(KelpieError, match=message):
        kelpie_sem.load(write(name, content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named(write, encoding):
    assert facts_of(kelpie_sem.load(write("kg.tsv", "a\tp\tcafé".encode(encoding)), encoding=encoding)) == {"a p café"}


def test_imports_resolve_through_the_catalog_transitively_and_through_cycles(write, caplog):
    main = write("main.ttl", PREFIXES + ":main a owl:Ontology ; owl:imports :one, :given, :lost . :a :p :b .")
    write("first one.ttl", PREFIXES + ":one a owl:Ontology ; owl:imports :two . :b :p :c .")
    write("two.ttl", PREFIXES + ":two a owl:Ontology ; owl:imports :main, :one . :c :p :d .")
    entries = f'<uri name="{EX}one" uri="first%20one.ttl"/><group><uri name="{EX}two" uri="two.ttl"/></group>'
    write("catalog-v001.xml", f'<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{entries}</catalog>')
    kg = kelpie_sem.load(main, write("other.ttl", PREFIXES + ":given a owl:Ontology ."))
    assert facts_of(kg) == {"a p b", "b p c", "c p d"}
    assert kg.unresolved_imports == [EX + "lost"]
    assert EX + "lost" in caplog.text


def test_nothing_is_ever_fetched(write):
    with server() as (url, requests):
        write("catalog-v001.xml", f'<catalog><uri name="{url}/b" uri="{url}/b"/></catalog>')
        kg = kelpie_sem.load(write("kg.ttl", PREFIXES + f": owl:imports <{url}/a>, <{url}/b> . :a :p :b ."))
        assert len(kg.unresolved_imports) == 2
        assert (
            len(kelpie_sem.load(write("dtd.rdf", f'<!DOCTYPE r SYSTEM "{url}/d">' + RDF_XML.format(LINK))).facts) == 1
        )
        documents = {
            "kg.jsonld": json.dumps({"@context": f"{url}/c", "@id": "a"}),
            "kg.rdf": f'<!DOCTYPE r [<!ENTITY e SYSTEM "{url}/e">]>' + RDF_XML.format("&e;"),
        }
        for name, text in documents.items():
            with pytest.raises(KelpieError, match="never fetched"):
                kelpie_sem.load(write(name, text))
    assert requests == []


def test_input_past_a_limit_is_refused_within_caps_on_memory_and_time(write):
    laughs = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    paths = [
        write("laughs.rdf", f'<!DOCTYPE r [<!ENTITY e0 "ha">{laughs}]>' + RDF_XML.format(LINK)),
        write("deep.rdf", RDF_XML.format("<e:A><e:p>" * 100_000 + "</e:p></e:A>" * 100_000)),
        write("deep.jsonld", '{"http://e/p":' * 100_000 + "1" + "}" * 100_000),
        write("deep.ttl", PREFIXES + ":a :p " + "<<( :a :p " * 100_000 + ":b" + " )>>" * 100_000 + " ."),
        write("bomb.ttl.gz", gzip.compress(b" " * 2**24) * 1024),
    ]
    script = """if True:
        import resource, sys, kelpie_sem
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        for path in sys.argv[1:]:
            try: kelpie_sem.load(path)
            except kelpie_sem.KelpieError as error: print(error)"""
    run = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, timeout=120)
    assert run.stdout.count("which is the limit") == len(paths), run.stderr


def test_too_many_triples_are_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRIPLES", 2)
    for path in (write("kg.ttl", PREFIXES + ":a :p :b, :c, :d ."), write("kg.tsv", "a\tp\tb\n" * 3)):
        with pytest.raises(KelpieError, match="past 2 triples"):
            kelpie_sem.load(path)


@pytest.mark.parametrize(
    ("files", "facts", "entities"),
    [
        (["small/mondial/mondial-europe.n3", "small/mondial/mondial-meta.rdf"], 11_004, 2_828),
        (["small/music/music.ttl.gz", "small/music/music_schema.ttl"], 15_130, 7_061),
        (["db50k/train.txt", "db50k/entities.csv"], 32_194, 24_620),
        (["fr200k/french-royalty.ttl"], 5_999, 2_206),
    ],
)
def test_public_graphs_have_their_published_sizes(data, files, facts, entities):
    kg = kelpie_sem.load(*(data / name for name in files))
    assert (len(kg.facts), len(kg.entities)) == (facts, entities)


def test_owlready2_worlds_and_ontologies_load_with_their_imports():
    world = owlready2.World()
    schema, data = world.get_ontology(EX + "schema#"), world.get_ontology(EX + "data#")
    data.imported_ontologies.append(schema)
    with schema:
        city = type("City", (owlready2.Thing,), {})
        type("near", (owlready2.ObjectProperty, owlready2.SymmetricProperty), {})
    with data:
        city("rome", label=["Roma"], near=[city("ostia")])
    for source in (world, data):
        kg = kelpie_sem.load(source)
        assert (facts_of(kg), kg.unresolved_imports) == ({"rome near ostia"}, [])
        assert kelpie_sem.Reasoner(kg).entails(("ostia", "near", "Roma")).status == "entailed"


def test_a_graph_converts_back_to_rdflib(write):
    original = parsed(':a :p :b, [ :q 1 ] ; a :C ; rdfs:label "A"@en, "a" . :p rdfs:domain :C .')
    assert isomorphic(kelpie_sem.load(original).to_rdflib(), original)
    (triple,) = kelpie_sem.load(write("kg.tsv", "New York\tin\tUSA\n")).to_rdflib()
    assert triple[0] == rdflib.URIRef("urn:kelpie-sem:name:New%20York")


def test_a_long_cell_is_read_and_a_term_past_the_limit_is_refused(write):
    assert max(map(len, kelpie_sem.load(write("kg.csv", f"a,p,{'x' * 140_000}\n")).entities.terms)) == 140_000
    for name, text in (("long.ttl", '<a> <p> "{}" .'), ("long.csv", "a,p,{}")):
        with pytest.raises(KelpieError, match=r"over 16,777,216 .*the limit"):
            kelpie_sem.load(write(name, text.format("x" * 20_000_000)))

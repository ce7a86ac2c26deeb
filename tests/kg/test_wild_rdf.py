import json

import pytest
from helpers import EX, PREFIXES, facts_of, graph, parsed, short

import kelpie_sem
from kelpie_sem import KelpieError, load

RDF_XML = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://example.org/">
<rdf:Description rdf:about="{}a"><e:p rdf:resource="http://example.org/b"/>
<e:name>Zoë &amp; Co</e:name></rdf:Description>
</rdf:RDF>"""


def named(kg):
    return {" ".join(map(kg.names.label, kg.triple(fact))) for fact in kg.facts}


def test_wikidata_has_names_and_types_and_no_bookkeeping():
    kg = graph("""
        @prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
        @prefix p: <http://www.wikidata.org/prop/> . @prefix wikibase: <http://wikiba.se/ontology#> .
        wd:Q1 a wikibase:Item ; wdt:P17 wd:Q2 ; wdt:P31 wd:Q3 ; p:P17 <http://www.wikidata.org/entity/statement/x> ;
            rdfs:label "Oakton"@en .
        wd:Q3 wdt:P279 wd:Q4 . wd:P17 rdfs:label "country"@en ; wikibase:directClaim wdt:P17 ; wdt:P1629 wd:Q9 .
        <https://en.wikipedia.org/wiki/Oakton> a <http://schema.org/Article> ; <http://schema.org/about> wd:Q1 ;
            <http://schema.org/isPartOf> <https://en.wikipedia.org/> .""")
    assert (named(kg), short(kelpie_sem.Reasoner(kg).classes("Oakton"))) == ({"Oakton country Q2"}, "Q3 Q4")


def test_skos_xl_labels_are_names_even_from_another_file():
    xl = "@prefix xl: <http://www.w3.org/2008/05/skos-xl#> ."
    concepts = parsed(xl + ':c1 skos:broader :c2 ; xl:prefLabel :l1 . :c2 xl:prefLabel [ xl:literalForm "tree" ] .')
    assert named(load(concepts, parsed(xl + ':l1 a xl:Label ; xl:literalForm "oak"@en ; :by :me .'))) == {
        "oak broader tree"
    }


def test_titles_are_names_unless_many_share_them_and_the_user_has_the_last_word():
    books = "".join(f':b{i} :by :a{i} ; <http://purl.org/dc/terms/title> "Book {i}" ; :code "X{i}" .' for i in range(4))
    source = parsed(books + "".join(f':a{i} :title "Dr" .' for i in range(4)))
    assert "Book 1 by a1" in named(load(source))
    assert "X1 by a1" in named(load(source, label_property="code"))
    with pytest.raises(KelpieError, match="No literal has the label property 'cod'"):
        load(source, label_property="cod")


def test_an_ontology_of_classes_is_a_graph_on_request(cli, write):
    text = """:Leaf a owl:Class ; rdfs:subClassOf :Organ, [ owl:onProperty :partOf ; owl:someValuesFrom :Shoot ] ,
        [ owl:onProperty :eats ; owl:allValuesFrom :Light ] ; :subset :slim . :subset a owl:AnnotationProperty .
        :Bud owl:equivalentClass [ owl:intersectionOf (
            :Leaf [ owl:onProperty :is ; owl:someValuesFrom :Young ] ) ] ."""
    path = write("plant.ttl", PREFIXES + text)
    assert "--class-graph" in cli("explain", path).error
    kg = load(path, class_graph=True)
    assert facts_of(kg) == {"Leaf subClassOf Organ", "Leaf partOf Shoot", "Bud subClassOf Leaf", "Bud is Young"}
    assert kelpie_sem.Reasoner(kg).entails(("Bud", "subClassOf", "Organ")).status == "entailed"
    assert cli("explain", path, "--class-graph", "--triple", "Bud", "partOf", "Shoot").status == 0


def test_a_class_that_is_used_as_an_individual_keeps_its_facts(write):
    rows = "aspirin\trdfs:subClassOf\tDrug\naspirin\ttreats\tfever\n"
    assert facts_of(load(write("kg.tsv", rows))) == {"aspirin treats fever"}
    kg = graph(":aspirin rdfs:subClassOf :Drug ; :treats :fever ; :source :book . :zinc :treats :cold .")
    assert facts_of(kg) == {"aspirin treats fever", "zinc treats cold"}


def test_every_command_says_when_many_links_are_left_out(cli, write):
    path = write("kg.ttl", PREFIXES + ":a :p :b ; :q [ :r :b ] .")
    for command in (["inspect"], ["ontology", "check"], ["predict"]):
        assert "67% of the links are not learnt from: 2 links to or from a blank node." in cli(*command, path).err


def test_json_ld_contexts_are_found_without_the_network(write):
    write("ctx.json", json.dumps({"@context": {"knows": {"@id": EX + "knows", "@type": "@id"}}}))
    local = {"@context": ["ctx.json"], "@id": EX + "a", "knows": EX + "b", "draft": {"@id": EX + "c"}}
    assert facts_of(load(write("1.jsonld", json.dumps(local)))) == {"a knows b"}
    schema = {"@context": "https://schema.org/", "id": EX + "a", "name": "Ann", "worksFor": {"@id": EX + "b"}}
    assert named(load(write("2.jsonld", json.dumps(schema)))) == {"Ann worksFor b"}
    for document, message in (({"@context": "3.json"}, "leads back to itself"), ({"nodes": []}, "not JSON-LD")):
        with pytest.raises(KelpieError, match=message):
            load(write("3.json", json.dumps(document)))


def test_bad_lines_are_skipped_on_request(write):
    lines = [f"<{EX}a{i}> <{EX}p> _:b{i % 2} . \n<{EX}a{i}> <{EX}p> <{EX}b> ." for i in range(9)]
    lines[3:3] = [f'<{EX}a> <{EX}p> "say "hi"" .', f"<{EX}a> <{EX}p> <{EX}unclosed ."]
    path = write("kg.nt", "\n".join(lines))
    with pytest.raises(KelpieError, match=r"line 7: .*--skip-bad-lines"):
        load(path)
    kg = load(path, skip_bad_lines=True)
    assert (len(kg.facts), len({o for _, _, o in kg.blank_links})) == (9, 2)
    assert kg.left_out["lines that could not be read"] == 2


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252", "UTF-16", "UTF-8"])
def test_xml_is_read_in_the_encoding_that_it_declares(write, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + RDF_XML.format(EX)
    assert named(load(write("kg.rdf", text.encode(encoding)))) == {"Zoë & Co p b"}
    assert named(load(write("kg.rdf", text.encode()), encoding="utf-8")) == {"Zoë & Co p b"}


def test_xml_entities_are_read_as_xml_defines_them(write):
    doctype = f"""<!DOCTYPE rdf:RDF [ <!ENTITY ex '{EX}'> <!-- <!ENTITY ex "http://old.example/"> --> ]>"""
    assert load(write("kg.owl", doctype + RDF_XML.format("&ex;"))).entities.terms == [EX + "a", EX + "b"]


def test_a_byte_order_mark_names_a_table_s_encoding(write):
    assert facts_of(load(write("kg.txt", "Zoë\tknows\tbob\r\n".encode("utf-16")))) == {"Zoë knows bob"}


def test_owl_xml_joins_a_base_and_a_name_as_the_owl_api_does(write):
    text = """<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://example.org" ontologyIRI="http://example.org">
        <FunctionalObjectProperty><ObjectProperty IRI="/p"/></FunctionalObjectProperty></Ontology>"""
    assert len(kelpie_sem.Reasoner(load(write("kg.owx", text), parsed(":a :p :b, :c ."))).check()) == 1
    with pytest.raises(KelpieError, match="not valid OWL/XML"):
        load(write("kg.owx", text.replace("ObjectProperty IRI", "Class IRI")))


def test_an_import_that_cannot_be_read_is_only_a_warning(write, caplog):
    write("catalog-v001.xml", f'<catalog><uri name="{EX}other" uri="other.owl"/></catalog>')
    write("other.owl", "Prefix(:=<http://example.org/>)\nOntology()")
    assert facts_of(load(write("kg.ttl", PREFIXES + ": owl:imports :other . :a :p :b ."))) == {"a p b"}
    assert "An import cannot be read" in caplog.text

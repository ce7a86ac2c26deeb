import os
import shutil

import pytest
from helpers import graph, reasoner, server, short

import kelpie_sem

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")

BY_CASES = """:a :child :b ; a [ owl:unionOf ( :Mother :Father ) ] .
    :Mother rdfs:subClassOf :Parent . :Father rdfs:subClassOf :Parent ."""


def hermit(text, **settings):
    return kelpie_sem.Reasoner(graph(text), "hermit", **settings)


def test_it_finds_types_beyond_the_built_in_rules_fetches_nothing_and_is_cached(monkeypatch):
    with server() as (url, requests):
        text = BY_CASES + f": a owl:Ontology ; owl:imports <{url}/a> ."
        assert short(hermit(text).classes("a")) == "Parent"
    assert requests == []
    assert reasoner(text).classes("a") == []
    monkeypatch.setenv("PATH", "")
    assert hermit(text).entails(("a", "a", "Parent")).status == "entailed"
    with pytest.raises(kelpie_sem.KelpieError, match="Install Java"):
        hermit(text + ":c :child :a .")


def test_it_gets_facets_language_tags_and_same_individuals():
    logic = hermit("""@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
        :ann :knows :bob ; :age 30 ; :name "Anna"@it ; :from :Italy . :bob :age 5 ; :name "Anna"@de .
        :Adult owl:equivalentClass [ a owl:Restriction ; owl:onProperty :age ; owl:someValuesFrom
            [ a rdfs:Datatype ; owl:onDatatype xsd:integer ; owl:withRestrictions ( [ xsd:minInclusive 18 ] ) ] ] .
        :Anna owl:equivalentClass [ a owl:Restriction ; owl:onProperty :name ; owl:hasValue "Anna"@it ] .
        :Italia owl:sameAs :Italy ; a [ owl:unionOf ( :Republic :Kingdom ) ] .
        :Republic rdfs:subClassOf :State . :Kingdom rdfs:subClassOf :State .
        :Italian owl:equivalentClass [ a owl:Restriction ; owl:onProperty :from ; owl:hasValue :Italia ] .""")
    assert [short(logic.classes(name)) for name in ("ann", "bob", "Italia")] == ["Adult Anna Italian", "", "State"]
    assert "Italia" not in short(logic.types.individuals()).split()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (":a a :Child . :Child owl:disjointWith :Parent .", "inconsistent.*ontology check"),
        (":child a owl:TransitiveProperty, owl:IrreflexiveProperty .", "Non-simple property.*example.org/child"),
    ],
)
def test_its_own_error_is_told_in_the_user_s_terms(more, message, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xss4m")  # Java then greets first
    with pytest.raises(kelpie_sem.KelpieError, match=message):
        hermit(BY_CASES + more)


def test_java_s_failures_are_named(monkeypatch, write):
    with pytest.raises(kelpie_sem.KelpieError, match="--reasoner-seconds"):
        hermit(BY_CASES + ":d :child :a .", time_limit=0.01)
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xmx1k")
    with pytest.raises(kelpie_sem.KelpieError, match="heap"):
        hermit(BY_CASES + ":d :child :a .")
    killed = write("java", "#!/bin/sh\nkill -9 $$\n")
    killed.chmod(0o755)
    monkeypatch.setenv("PATH", f"{killed.parent}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(kelpie_sem.KelpieError, match="SIGKILL"):
        hermit(BY_CASES + ":d :child :a .")

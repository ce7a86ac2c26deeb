import subprocess
import sys

import pytest
from helpers import PREFIXES

import kelpie_sem
from kelpie_sem.kg.extension import extended, narrowed

TEXT = """
:a :p :b, [ :q :b ; :note "x" ], [ :q :c ; :note "y" ] ; a :C ; rdfs:label "A"@en ; :code "1" .
:b :p :c . :c :p :a ; owl:sameAs :d .
:C rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom [ owl:unionOf ( :D :E ) ] ] .
:D rdfs:subClassOf [ owl:onProperty :q ; owl:someValuesFrom [ owl:unionOf ( :C :F ) ] ] .
"""


@pytest.mark.parametrize("ending", ["ttl", "n3"])
def test_another_process_gets_the_same_hash_though_blank_nodes_are_named_anew(write, ending):
    path = write(f"kg.{ending}", PREFIXES + TEXT)
    code = "import sys, kelpie_sem; print(kelpie_sem.load(sys.argv[1]).content_hash())"
    theirs = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert theirs.strip() == kelpie_sem.load(path).content_hash()


def test_every_change_gives_another_hash(write):
    def hashed(text=TEXT, **options):
        options |= {
            split: write(f"{split}.ttl", PREFIXES + options[split]) for split in options.keys() & {"valid", "test"}
        }
        return kelpie_sem.load(write("kg.ttl", PREFIXES + text), **options).content_hash()

    edits = [
        (":b :p :c", ":b :p :a"),
        ("a :C", "a :D"),
        ('"A"@en', '"A"@fr'),
        ('"1"', "1"),
        ("sameAs :d", "sameAs :e"),
        ("[ :q :b", "[ :q :a"),
        ('"x" ], [ :q :c ; :note "y"', '"y" ], [ :q :c ; :note "x"'),
        ("( :D :E )", "( :E :D )"),
        (":b :p", "@prefix more: <urn:more:> . :b :p"),
    ]
    hashes = [hashed(), hashed(label_property="code"), *(hashed(TEXT.replace(*edit)) for edit in edits)]
    for split in ("valid", "test"):
        hashes += [hashed(**{split: text}) for text in (":a :p :c .", ":a :p :new .", ":b a :C .")]
    assert len(set(hashes)) == len(hashes)


def test_a_view_has_the_hash_of_the_graph_that_it_stands_for():
    facts, more, test = [("a", "p", "b"), ("b", "p", "c"), ("c", "p", "a")], [("c", "p", "d")], [("a", "p", "c")]
    kg = kelpie_sem.load(facts, test=test)
    own = kg.content_hash()
    views = [
        (kg.without_held_out(), kelpie_sem.load(facts)),
        (kg.with_facts(kg.facts[:2]), kelpie_sem.load(facts[:2], test=test)),
        (extended(kg, more), kelpie_sem.load(facts + more, test=test)),
        (narrowed(kg, kg.facts[:1], kg.valid, kg.test), kelpie_sem.load(facts[:1])),
    ]
    for view, loaded in views:
        assert view.content_hash() == loaded.content_hash() != own

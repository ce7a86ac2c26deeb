"""The rules beyond hierarchies, domains and ranges, with the words of their proofs."""

import pytest
from helpers import EX, PREFIXES, reasoner, short

import kelpie_sem
from kelpie_sem.report.phrases import proof_steps
from kelpie_sem.semantics import inference

XSD = "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . :ann :knows :bob . :bob :knows :cy . "


def restriction(prop, kind, filler):
    return f"[ a owl:Restriction ; owl:onProperty {prop} ; owl:{kind} {filler} ]"


def denial(prop, target):
    return f"[] a owl:NegativePropertyAssertion ; owl:sourceIndividual :ann ; owl:assertionProperty {prop} ; {target} ."


def said(logic, proof):
    return "; ".join(proof_steps(proof, logic.label))


@pytest.mark.parametrize(
    ("axioms", "triple", "words"),
    [
        (
            f":bob a :Star . :Fan owl:equivalentClass {restriction(':knows', 'someValuesFrom', ':Star')} .",
            "ann a Fan",
            "bob → is a → Star; ann → knows → bob; something is a Fan exactly when it has a “knows” link to a Star",
        ),
        (
            f"{restriction('[ owl:inverseOf :knows ]', 'hasValue', ':ann')} rdfs:subClassOf :Insider .",
            "bob a Insider",
            "ann → knows → bob; anything that has a “knows” link from ann is an Insider",
        ),
        (
            f":ann a :Snob . :Snob rdfs:subClassOf {restriction(':knows', 'allValuesFrom', ':Star')} .",
            "bob a Star",
            "ann → is a → Snob; ann → knows → bob; every Snob has “knows” links only to a Star",
        ),
        (
            f":ann a {restriction(':knows', 'hasValue', ':cy')} .",
            "ann knows cy",
            "ann has a “knows” link to cy",
        ),
        (
            ":Duo owl:oneOf ( :ann :bob ) . :ann a :Star . :Lead owl:intersectionOf ( :Duo :Star ) .",
            "ann a Lead",
            "ann → is a → Star; something is a Duo exactly when it is one of ann, bob; "
            "something is a Lead exactly when it is a Duo and is a Star",
        ),
        (
            ":knows rdfs:subPropertyOf [ owl:inverseOf :knownTo ] .",
            "bob knownTo ann",
            "ann → knows → bob; “knows” implies the inverse of “known to”",
        ),
        (
            ":rival owl:propertyChainAxiom ( :knows [ owl:inverseOf :likes ] ) . :cy :likes :bob .",
            "ann rival cy",
            "ann → knows → bob; cy → likes → bob; “knows” followed by the inverse of “likes” implies “rival”",
        ),
        (
            f":ann :age 030 . {restriction(':age', 'hasValue', '30.0')} rdfs:subClassOf :Thirty .",
            "ann a Thirty",
            'ann → age → "30"; anything that has an “age” link to "30" is a Thirty',
        ),
        (
            f":Bob owl:sameAs :bob . :Fan owl:equivalentClass {restriction(':knows', 'hasValue', ':Bob')} .",
            "ann a Fan",
            "ann → knows → bob; something is a Fan exactly when it has a “knows” link to bob",
        ),
        (
            ":ann a :Star . :Star owl:sameAs :Idol . :Idol rdfs:subClassOf :Person .",
            "ann a Person",
            "ann → is a → Star; Star is the same as Idol; every Idol is a Person",
        ),
        (
            f":ann :owns [ a :Cat ] . {restriction(':owns', 'someValuesFrom', ':Cat')} rdfs:subClassOf :Owner .",
            "ann a Owner",
            "something → is a → Cat; ann → owns → something; anything that has an “owns” link to a Cat is an Owner",
        ),
    ],
)
def test_a_proof_reads_as_sentences(axioms, triple, words):
    logic = reasoner(XSD + axioms)
    found = logic.entails(triple.split())
    assert (found.status, said(logic, found.proof)) == ("entailed", words)


@pytest.mark.parametrize(
    ("axioms", "breaking", "harmless", "kind"),
    [
        (":age a owl:FunctionalProperty . :ann :age 3 .", ":ann :age 4 .", ":ann :age 3.0 .", "functional"),
        (":at a owl:FunctionalProperty . :ann :at 0e0 .", ':ann :at "-0"^^xsd:double .', ":ann :at [] .", "functional"),
        (":age rdfs:range xsd:integer .", ':ann :age "old" .', ':ann :age "3"^^xsd:byte .', "datatype"),
        (denial(":knows", "owl:targetIndividual :cy"), ":knows a owl:TransitiveProperty .", "", "negative"),
        (denial(":age", "owl:targetValue 5"), ":ann :age 5 .", ':ann :age "5" .', "negative"),
        (":name owl:propertyDisjointWith :town . :ann :name 1 .", ":ann :town 1 .", ":bob :town 1 .", "disjoint"),
        (":Cat rdfs:subClassOf owl:Nothing .", "[] a :Cat .", "[] a :Dog .", "nothing"),
        ("", ":ann a owl:Nothing .", "", "nothing"),
        (":ann owl:differentFrom :x . :x owl:sameAs :y .", ":y owl:sameAs :ann .", ":y owl:sameAs :cy .", "different"),
        ("[] a owl:AllDifferent ; owl:distinctMembers ( :ann :x :y ) .", ":x owl:sameAs :y .", "", "different"),
        (":Duo owl:oneOf ( :ann :bob ) .", ":cy a :Duo .", "[] a :Duo .", "enumeration"),
        (
            ":Person owl:hasKey ( :id :town ) . :ann a :Person ; :id 7 ; :town :rome . :bob :id 7 ; a :Person .",
            ":bob :town :rome .",
            ":bob :town :oslo . :cy :id 7 ; :town :rome .",
            "key",
        ),
        (
            f":Loner rdfs:subClassOf {restriction(':knows', 'maxCardinality', 0)} .",
            ":bob a :Loner .",
            ":cy a :Loner .",
            "cardinality",
        ),
        (
            f":ann a {restriction(':knows', 'maxQualifiedCardinality', '1 ; owl:onClass :Star')} ; :knows :cy .",
            ":bob a :Star . :cy a :Star .",
            ":bob a :Star .",
            "cardinality",
        ),
    ],
)
def test_each_kind_of_violation(axioms, breaking, harmless, kind):
    assert reasoner(XSD + axioms + harmless).check() == []
    logic = reasoner(XSD + axioms + breaking)
    (violation,) = logic.check()
    assert violation.kind == kind
    assert "_:" not in said(logic, violation.proof)


def test_a_contradiction_through_transitivity_cites_the_way_round():
    logic = reasoner(XSD + ":knows a owl:TransitiveProperty, owl:IrreflexiveProperty .")
    found = logic.entails(("cy", "knows", "ann"))
    assert (found.status, sorted(map(short, found.proof.facts))) == ("contradicted", ["ann knows bob", "bob knows cy"])


def test_a_clash_that_the_graph_has_anyway_contradicts_nothing_else():
    logic = reasoner(
        XSD + ":ann a :A, :B . :A owl:disjointWith :B . :knows rdfs:domain :A ; a owl:AsymmetricProperty ."
    )
    assert logic.entails(("ann", "knows", "cy")).status == "open"


def test_inspect_tells_the_axioms_that_are_used_from_the_others():
    found = kelpie_sem.inspect(
        reasoner(
            XSD + f":A rdfs:subClassOf {restriction(':p', 'someValuesFrom', ':B')}, "
            f"{restriction(':p', 'minCardinality', 2)}, {restriction(':p', 'maxCardinality', 3)} . "
            f":C owl:equivalentClass {restriction(':q', 'someValuesFrom', ':B')} . :p a owl:ReflexiveProperty ."
        )
    )
    used, unused = (
        {short([kind]): number for kind, number in own.items()} for own in (found.axioms_used, found.axioms_unused)
    )
    assert used == {"subClassOf": 3, "equivalentClass": 1, "maxCardinality": 1, "someValuesFrom": 1}
    assert unused == {"ReflexiveProperty": 1, "minCardinality": 1, "someValuesFrom": 1}


def test_long_chains_and_large_cliques_are_not_closed_link_by_link(write):
    size = 5000
    text = ":with a owl:SymmetricProperty, owl:TransitiveProperty . :in owl:propertyChainAxiom ( :with :in ) ."
    text += ":before a owl:TransitiveProperty, owl:AsymmetricProperty . :e0 a :Old ."
    text += f"{restriction('[ owl:inverseOf :before ]', 'someValuesFrom', ':Old')} rdfs:subClassOf :Old ."
    text += "".join(f":e{i} :with :e{i + 1} ; :before :e{i + 1} ; :in :r{i % 7} .\n" for i in range(size))
    logic = kelpie_sem.Reasoner(kelpie_sem.load(write("kg.ttl", PREFIXES + text + f":e{size} :before :e10 .")))
    (violation,) = logic.check()
    assert (violation.kind, len(violation.proof.facts)) == ("asymmetric", size - 9)
    role = logic.kg.query("e0", "in")[1]
    assert {len(logic.entailed_answers(logic.kg.entity(f"{EX}e{i}"), role)) for i in range(size)} == {7}
    assert logic.members("Old").sum() == size + 1


def test_chains_in_a_circle_are_refused_past_the_limit(monkeypatch):
    text = ":p owl:propertyChainAxiom ( :q :p :q ) ." + "".join(f":e{i} :q :e{i + 1} ; :p :e{i} ." for i in range(60))
    assert reasoner(text).entails(("e0", "p", "e60")).status == "entailed"
    monkeypatch.setattr(inference, "LEAST_STEPS", 0)
    with pytest.raises(kelpie_sem.KelpieError, match=r"chains of p depend.*2,400 steps"):
        reasoner(text)

"""The one seam through which a result reaches the layers above it, to show itself or to become RDF."""

from typing import Any

lazy import rdflib

lazy from kelpie_sem.report import views


class Printable:
    """A result that prints as text, shows itself in Jupyter, and converts to records."""

    def __str__(self: Any) -> str:
        return views.text_of(self)

    def _repr_html_(self: Any) -> str:
        return str(views.fragment_of(self))  # not the template's Markup, which escapes what is added to it

    def to_rdflib(self: Any) -> rdflib.Graph:
        """Return it in the evaluation ontology. `Records` adds the graph and the model to that."""
        return views.records_of(self).to_rdflib()


class Tabular[Item](list[Item]):
    """A list of results that makes a table."""

    def to_frame(self) -> Any:
        """Return a pandas frame with the columns of the command's CSV."""
        return views.frame_of(self)

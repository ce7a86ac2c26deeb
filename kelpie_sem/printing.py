"""The one seam through which a result reaches the layers above it, to show itself or to become RDF."""

from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import rdflib

Item = TypeVar("Item")


class Printable:
    """A result that prints as text, shows itself in Jupyter, and converts to records."""

    def __str__(self) -> str:
        return str(_views().text_of(self))

    def _repr_html_(self) -> str:
        return str(_views().fragment_of(self))

    def to_rdflib(self) -> "rdflib.Graph":
        """Return it in the evaluation ontology. `Records` adds the graph and the model to that."""
        return _views().records_of(self).to_rdflib()


class Tabular(list[Item]):
    """A list of results that makes a table."""

    def to_frame(self) -> Any:
        """Return a pandas frame with the columns of the command's CSV."""
        return _views().frame_of(self)


def _views() -> ModuleType:
    from kelpie_sem.report import views

    return views

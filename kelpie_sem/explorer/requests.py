"""A request as the views see it."""

from typing import Any, NamedTuple

from starlette.datastructures import Headers, QueryParams
from starlette.responses import HTMLResponse, Response

from kelpie_sem.errors import KelpieError
from kelpie_sem.explorer.addresses import to
from kelpie_sem.explorer.workspace import Workspace
from kelpie_sem.kg.index import Row
from kelpie_sem.kg.roles import Side


class Asked(NamedTuple):
    """`fields` are those of the address, and of a form that was posted."""

    work: Workspace
    method: str
    path: str
    fields: QueryParams
    headers: Headers
    body: bytes

    def text(self, name: str) -> str:
        if not (value := self.fields.get(name, "")).strip():
            raise KelpieError(f"The address lacks '{name}'.")
        return value

    def page_number(self) -> int:
        given = self.fields.get("page", "1")
        if not given.isdecimal() or len(given) > 7 or not int(given):
            raise KelpieError(f"There is no page '{given}'.")
        return int(given)

    @property
    def side(self) -> str:
        return self.fields.get("side") or Side.OBJECT

    def row(self) -> Row:
        """Return the prediction that the address names."""
        return self.work.kg.row([self.text(name) for name in "spo"], self.side)

    def here(self, **changes: object) -> str:
        """Return this view's address, with some fields changed, or dropped by None."""
        fields: dict[str, object] = {name: self.fields.getlist(name) for name in self.fields if name != "token"}
        return to(self.path, **fields | changes)

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        html = self.work.templates.render(f"explorer/{template}.html", asked=self, **context)
        return HTMLResponse(html.encode(errors="backslashreplace"), status)

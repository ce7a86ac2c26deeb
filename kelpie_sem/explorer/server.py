"""Starting and stopping the explorer."""

import contextlib
import os
import secrets
import socket
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

lazy from starlette.applications import Starlette

from kelpie_sem.errors import KelpieError, check_range, import_extra
from kelpie_sem.explorer.decisions import Decisions
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.records.store import RecordStore
from kelpie_sem.semantics.reasoner import Reasoner, reasoner_for
lazy from kelpie_sem.explorer.guard import Guard
lazy from kelpie_sem.explorer.routes import routes
lazy from kelpie_sem.explorer.workspace import Workspace
lazy from kelpie_sem.models.trained import TrainedModel
lazy from kelpie_sem.relevance.retraining import Retrain

_LOOPBACK = "127.0.0.1"
_LEAST_SECONDS = 60  # that a request may take


class Explorer:
    """A server on this machine alone. It takes its port and checks its files at once, before any model is needed.

    `url`, which holds the token, is the address to open. Decisions are saved in the CSV `decisions`.
    """

    def __init__(
        self,
        decisions: str | os.PathLike[str],
        *,
        port: int = 0,
        records: Sequence[str | os.PathLike[str]] = (),
        query_seconds: float = 30,
    ) -> None:
        import_extra("starlette", "serve", "The explorer")
        self._uvicorn = import_extra("uvicorn", "serve", "The explorer")
        check_range(0, 65535, port=port)
        self._decisions = Decisions(Path(decisions))
        self._records, self._query_seconds = records, query_seconds
        if records:
            RecordStore(*records, time_limit=query_seconds)
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise KelpieError(f"Cannot listen on port {port}: {cause}. Choose another, or 0 for any.") from None
        self._stack = contextlib.ExitStack()
        self._stack.callback(self._socket.close)
        self.token = secrets.token_urlsafe(24)
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{_LOOPBACK}:{self.port}/?token={self.token}"

    def start(
        self,
        kg: KnowledgeGraph,
        model: TrainedModel,
        *,
        reasoner: Reasoner | str | None = None,
        retrain: Retrain | None = None,
    ) -> Self:
        """Serve in the background, until `close`. A model from elsewhere needs `retrain` to check a what-if."""
        work = Workspace(
            reasoner_for(kg, reasoner), model, self._decisions, self._records, retrain, self._query_seconds
        )
        app = Starlette(routes=routes(work, max(_LEAST_SECONDS, 2 * self._query_seconds)))
        config = self._uvicorn.Config(
            Guard(app, self.token, self.port),
            http="h11",  # which bounds the size of the address and the headers
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        server = self._uvicorn.Server(config)
        self._thread = threading.Thread(target=server.run, args=[[self._socket]], daemon=True)
        self._thread.start()
        self._stack.callback(self._thread.join)
        self._stack.callback(setattr, server, "should_exit", True)
        self._stack.callback(work.jobs.close)
        self._stack.callback(work.stores.close)
        return self

    def wait(self) -> None:
        """Return when the server has stopped, or at Ctrl-C."""
        with contextlib.suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                time.sleep(0.5)

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

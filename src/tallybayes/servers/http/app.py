"""The routes."""

import asyncio
import json
from collections.abc import Callable, Collection
from contextlib import nullcontext
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from tallybayes import __version__, models
from tallybayes.core.errors import Error
from tallybayes.core.limits import (
    MAX_EXPLAINED_ROWS,
    MAX_HELD_BYTES,
    MAX_LARGE_REQUESTS,
    MAX_REQUEST_BYTES,
    SMALL_HTTP_BYTES,
)
from tallybayes.models import Model
from tallybayes.outputs.csv_fields import encoded
from tallybayes.outputs.predictions import Deciding
from tallybayes.servers.http import page
from tallybayes.servers.http.current import Current
from tallybayes.servers.http.requests import inputs_of, is_single, parse

# A body's bytes times the classes. Less takes about as long as handing it to a thread would.
_QUICK_WORK = 100_000
_LARGE_WORK = 1_000_000


class _Room:
    """For the bytes of bodies and of answers."""

    held = 0

    def check(self, size: int) -> None:
        if size > SMALL_HTTP_BYTES and self.held > MAX_HELD_BYTES:
            raise HTTPException(503, "too many large requests at once", {"Retry-After": "1"})


class _HeldResponse(Response):
    """Takes up room until the client has read it, and not only until it is written."""

    def __init__(self, response: Response, room: _Room) -> None:
        super().__init__(response.body, response.status_code, response.headers)
        room.check(len(self.body))
        room.held += len(self.body)
        self._room = room

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            start = {"status": self.status_code, "headers": self.raw_headers}
            await send({"type": "http.response.start", **start})
            await send({"type": "http.response.body", "body": self.body, "more_body": True})
            await send({"type": "http.response.body"})  # waits for the last to drain
        finally:
            self._room.held -= len(self.body)


class Service:
    """``hosts`` are the names that requests may use, or ``None`` for any."""

    def __init__(self, current: Current, hosts: Collection[str] | None, n_jobs: int | None) -> None:
        self._current, self._hosts, self._n_jobs = current, hosts, n_jobs
        self._room, self._large = _Room(), asyncio.Semaphore(MAX_LARGE_REQUESTS)

    def app(self) -> Starlette:
        routes = [
            Route("/predict", self.predict, methods=["POST"]),
            Route("/explain", self.explain, methods=["POST"]),
            Route("/health", self.health),
            Route("/", self.home),
        ]
        handlers = dict.fromkeys((Error, HTTPException, ClientDisconnect), _refusal)
        return Starlette(routes=routes, exception_handlers=handlers)

    async def predict(self, request: Request) -> Response:
        return await self._answer(request, self._predictions, _QUICK_WORK)

    async def explain(self, request: Request) -> Response:
        is_for_page = request.headers.get("accept") == "text/html"
        return await self._answer(request, _evidence if is_for_page else _explanations, 0)

    async def health(self, request: Request) -> Response:
        model = await self._model_for(request)
        status = "stale" if self._current.is_stale else "ok"
        facts = {"kind": model.KIND, "classes": model.classes, "learned": model.counts.documents}
        return _json(json.dumps({"status": status, "version": __version__} | facts))

    async def home(self, request: Request) -> Response:
        html = await run_in_threadpool(
            page.form, await self._model_for(request), self._current.path
        )
        return _html(html)

    async def _model_for(self, request: Request) -> Model:
        # Or any web page could reach a server on loopback, by pointing a name of its own there.
        host = request.headers.get("host", "localhost").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if self._hosts is not None and name not in self._hosts:
            raise HTTPException(421, "this server does not go by that name; see --allow-host")
        return await self._current.model()

    async def _answer(
        self, request: Request, respond: Callable[[Model, bytes], Response], quick: int
    ) -> Response:
        model, chunks, size = await self._model_for(request), [], 0
        try:
            # The parser has checked its value, but lets any number of zeros lead it.
            self._check_room(int(request.headers.get("content-length", "").lstrip("0") or 0))
            async for chunk in request.stream():
                chunks.append(chunk)
                size += len(chunk)
                self._room.held += len(chunk)
                self._check_room(size)
            if (work := size * len(model.classes)) < quick:
                response = respond(model, b"".join(chunks))
            else:
                async with self._large if work > _LARGE_WORK else nullcontext():
                    response = await run_in_threadpool(respond, model, b"".join(chunks))
        finally:
            self._room.held -= size
        is_small = len(response.body) <= SMALL_HTTP_BYTES
        return response if is_small else _HeldResponse(response, self._room)

    def _check_room(self, size: int) -> None:
        if size > MAX_REQUEST_BYTES:
            raise HTTPException(413, f"the body is over the limit of {MAX_REQUEST_BYTES:,} bytes")
        self._room.check(size)

    def _predictions(self, model: Model, body: bytes) -> Response:
        fields, classes = parse(body), model.classes
        probabilities = model.probabilities(inputs_of(model, fields), self._n_jobs)
        deciding = Deciding(fields.get("costs"), fields.get("min_confidence"))
        rows = deciding.of((), (), classes, probabilities).as_json("")
        return _json(f'{{"predictions": [{", ".join(rows)}]}}')


def _explanations(model: Model, body: bytes) -> Response:
    inputs = inputs_of(model, fields := parse(body))
    if len(inputs) > MAX_EXPLAINED_ROWS:
        raise HTTPException(
            413, f"at most {MAX_EXPLAINED_ROWS} {model.NOUN}s can be explained at once"
        )
    found = [models.explain(model, inputs[row : row + 1]).as_json() for row in range(len(inputs))]
    return _json(json.dumps(found[0] if is_single(fields) else {"explanations": found}))


def _evidence(model: Model, body: bytes) -> Response:
    if not len(one := inputs_of(model, parse(body))[:1]):
        raise Error(f"there is no {model.NOUN} to explain")
    return _html(page.result(model, one))


def _json(text: str, status: int = 200, headers: Any = None) -> Response:
    return Response(encoded(text), status, headers, "application/json")


def _html(text: str) -> Response:
    return HTMLResponse(encoded(text), headers=page.HEADERS)


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json(json.dumps({"error": error.detail}), error.status_code, error.headers)
    return _json(json.dumps({"error": str(error)}), 400)

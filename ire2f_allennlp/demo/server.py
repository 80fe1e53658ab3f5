"""The FastAPI app: a JSON API, and a page that shows the refinement."""

import json
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.staticfiles import StaticFiles

from ire2f_allennlp.demo import schema
from ire2f_allennlp.demo.batching import Batcher, QueueFull
from ire2f_allennlp.drawing import draw
from ire2f_allennlp.formats.inputs import numbered
from ire2f_allennlp.formats.json_lines import Record
from ire2f_allennlp.formats.outputs import Renderer
from ire2f_allennlp.inference.parser import Parser
from ire2f_allennlp.inference.predictor import ParserPredictor
from ire2f_allennlp.inference.workers import use_cores
from ire2f_allennlp.sentence import InputError, Sentence

MAX_REQUEST_BYTES = 100_000
_PAGE = Path(__file__).with_name("page")
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": schema.Refusal, "description": description}
    for status, description in {413: "Too large", 422: "Bad input", 429: "Too busy"}.items()
}


def make_app(predictor: ParserPredictor, hosts: list[str]) -> FastAPI:
    """`hosts` are the names that it answers to, so that no other site's page can pose as it."""
    # FastAPI's own pages of docs would load scripts from the network.
    app = FastAPI(title="ire2f", docs_url=None, redoc_url=None, responses=_REFUSALS)
    # A small batch runs in this thread itself, where a team of torch's would only wait on others.
    thread = ThreadPoolExecutor(1, initializer=use_cores, initargs=(1,))
    parsing = Batcher(predictor.predict_records, thread)
    drawing = Batcher(partial(_draw_records, predictor.parser), thread)

    @app.post("/predict", response_model=schema.Parse | schema.TextParse)
    async def predict(checked: schema.Input, request: Request) -> Response:
        return _json(await parsing.answer(predictor.read(await request.json())))

    @app.post("/draw", response_model=schema.Drawings)
    async def draw_text(given: schema.ToDraw) -> Response:
        return _json(await drawing.answer(predictor.read({"text": given.text})))

    app.mount("/", StaticFiles(directory=_PAGE, html=True))
    app.add_exception_handler(InputError, partial(_refuse, 422))
    app.add_exception_handler(RequestValidationError, partial(_refuse, 422))
    app.add_exception_handler(RecursionError, partial(_refuse, 422))  # JSON that is too deep
    app.add_exception_handler(QueueFull, partial(_refuse, 429))
    app.add_middleware(_SizeLimit)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    return app


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value), status, media_type="application/json")


async def _refuse(status: int, request: Request, error: Exception) -> Response:
    cause = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return _json({"detail": cause}, status)


class _SizeLimit:
    """Counts the bytes as they come, since a request need not state its length."""

    def __init__(self, app: Any) -> None:
        self.app = app

    async def __call__(self, scope: Any, receive: Callable[[], Awaitable[Any]], send: Any) -> None:
        size = 0

        async def counting() -> Any:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_REQUEST_BYTES:
                raise HTTPException(413, f"a request may have at most {MAX_REQUEST_BYTES} bytes")
            return message

        await self.app(scope, counting, send)


def _draw_records(parser: Parser, records: list[Record]) -> list[dict[str, Any]]:
    table, answers = parser.reader.format, []
    parsed = parser.parse_iterations([s for record in records for s in record.sentences])
    for record in records:
        own = list(islice(parsed, len(record.sentences)))
        results = [numbered(parses[-1], table, number) for number, parses in enumerate(own, 1)]
        renderers = {f"parse.{table.key}": Renderer(table, True), "parse.json": Renderer(None)}
        final = Record(results, record.fields)
        downloads = {name: render(final).decode() for name, render in renderers.items()}
        pictures = [[_picture(*pair) for pair in pairwise([parses[0], *parses])] for parses in own]
        answers.append({"sentences": pictures, "downloads": downloads})
    return answers


def _picture(before: Sentence, after: Sentence) -> dict[str, Any]:
    old = {edge[:3] for edge in before.edges}
    new = [edge for edge in after.edges if edge[:3] not in old]
    lost = old - {edge[:3] for edge in after.edges}
    return {"svg": draw(after, new), "changed": max(len(new), len(lost))}

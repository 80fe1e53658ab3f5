"""Serve a model's JSON API, and a page that draws its parses."""

import argparse
import socket
import sys

from allennlp.errors import UserError

from ire2f_allennlp.commands.options import add_model_options, parser_options
from ire2f_allennlp.extras import require

_LOOPBACK = ["127.0.0.1", "localhost"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default=_LOOPBACK[0], help="the address to listen on (default: %(default)s)")
    add("--port", type=int, default=8000, help="0 for any free one (default: %(default)s)")
    add_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    require("fastapi", "serve")
    uvicorn = require("uvicorn", "serve")
    try:
        listener = socket.create_server((arguments.host, arguments.port), backlog=1024)
    except (OSError, OverflowError) as error:
        raise UserError(f"cannot listen on {arguments.host}:{arguments.port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    from ire2f_allennlp.demo.server import make_app
    from ire2f_allennlp.inference import archives, hardware
    from ire2f_allennlp.inference.predictor import ParserPredictor

    hardware.dedicate_process(kernels=1024)  # small batches do come in the same shapes again
    archive = archives.load(arguments.model)
    reader = archive.validation_dataset_reader
    predictor = ParserPredictor(archive.model, reader, **parser_options(arguments))
    predictor.read({"text": ""})  # a bad language fails now
    app = make_app(predictor, _LOOPBACK if arguments.host in _LOOPBACK else ["*"])
    print(f"serving on http://{arguments.host}:{listener.getsockname()[1]}", file=sys.stderr)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])

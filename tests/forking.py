"""Runs our two commands in forks of a process that has imported torch, so they start at once."""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

import torch

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["ire2f_allennlp.plugin", "allennlp.commands", "torch._dynamo"])
PROGRAMS = ("allennlp", "ire2f")
WINDOW_WORDS = 300


def _command(argv, streams, cwd, environment, threads, window_words):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    torch.set_num_threads(threads)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT if number else os.O_RDONLY), number)
    sys.argv, sys.stdin = argv, os.fdopen(0)

    from ire2f_allennlp.inference import parser

    parser.WINDOW_WORDS = window_words or parser.WINDOW_WORDS
    if argv[0] == "allennlp":
        from allennlp.__main__ import run as main
    else:
        from ire2f_allennlp.commands.main import main
    main()


@contextmanager
def _forked(argv, stdin=b"", cwd=".", window_words=None):
    """The running process, and the files of its standard output and error."""
    with TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "error")]
        streams[0].write_bytes(stdin)
        here = Path(cwd).resolve(), dict(os.environ), torch.get_num_threads()
        arguments = list(map(str, argv)), streams, *here, window_words
        process = _PROCESSES.Process(target=_command, args=arguments)
        process.start()
        try:
            yield process, streams[1:]
        finally:
            process.kill()
            process.join()


def run_forked(argv, stdin, cwd):
    with _forked(argv, stdin, cwd) as (process, outputs):
        process.join()
        return CompletedProcess(argv, process.exitcode, *map(Path.read_bytes, outputs))


def run_for(seconds, *argv):
    """The seconds that a command took, or None if it was killed after `seconds`."""
    with _forked(argv, window_words=WINDOW_WORDS) as (process, (_, errors)):
        start = time.perf_counter()
        process.join(seconds)
        assert process.exitcode in (0, None), errors.read_text()
    assert process.exitcode in (0, -signal.SIGKILL)
    return None if process.exitcode else time.perf_counter() - start

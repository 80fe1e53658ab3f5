"""Runs commands in processes that start at once, so that a kill lands in their real work."""

import multiprocessing
import os
import signal
import sys
import time

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["ire2f_allennlp.plugin", "allennlp.commands", "torch._dynamo"])
WINDOW_WORDS = 300


def _command(program, arguments):
    from allennlp.__main__ import run

    from ire2f_allennlp.commands.main import main
    from ire2f_allennlp.inference import parser

    parser.WINDOW_WORDS = WINDOW_WORDS
    sys.argv = [program, *map(str, arguments)]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    {"allennlp": run, "ire2f": main}[program]()


def run_for(seconds, program, *arguments):
    """The seconds that a command took, or None if it was killed after `seconds`."""
    process = _PROCESSES.Process(target=_command, args=(program, arguments))
    process.start()
    start = time.perf_counter()
    process.join(seconds)
    process.kill()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return None if process.exitcode else time.perf_counter() - start

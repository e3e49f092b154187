"""The `jg` command. A command's module is loaded only when it is needed, so that `jg` starts quickly."""

import gc
import os
import signal
import sys
from importlib import import_module

from jobgate_client.cli import exit_codes
from jobgate_client.cli.parser import build_parser
from jobgate_client.cli.screen import say, say_problems
from jobgate_client.cli.signals import Stopped, stop_on_signals
from jobgate_client.errors import JobgateError, Refused


def main() -> None:
    gc.disable()  # loading makes no garbage
    parser = build_parser()
    if "_ARGCOMPLETE" in os.environ:
        import_module("argcomplete").autocomplete(parser, always_complete_options=False)
    given = parser.parse_args(sys.argv[1:] or ["--help"])
    stop_on_signals()
    try:
        module, function = given.handler.split(":")
        handler = getattr(import_module(f"jobgate_client.cli.commands.{module}"), function)
        gc.freeze()
        gc.enable()
        code = handler(given)
        sys.stdout.flush()
    except Stopped as stopped:
        code = 128 + stopped.number
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would complain
        code = 128 + signal.SIGPIPE
    except (JobgateError, OSError) as error:
        code = _report(error, as_json=given.json)
    sys.exit(code)


def _report(error: JobgateError | OSError, *, as_json: bool) -> int:
    text = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else str(error)
    if isinstance(error, Refused):
        say_problems("error", error.problems)
    else:
        say(f"error: {text}")
    if as_json:
        problems = error.problems if isinstance(error, Refused) else []
        import_module("jobgate_client.cli.tables").print_json({"detail": text, "errors": problems})
    return exit_codes.of_error(error)

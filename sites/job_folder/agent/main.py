"""The agent's commands."""

import sys

from . import app, relay, sshd, terminal

COMMANDS = {
    "relay": relay.relay,
    "listen": sshd.listen,
    "sshd": sshd.serve_standard_input,
    "terminal-job": terminal.run_job,
    "open-terminal": terminal.open_in_background,
    "app": app.run_job,
}


def main() -> None:
    sys.exit(COMMANDS[sys.argv[1]](sys.argv[2:]))

"""The `jobgate` command. A command's module is loaded only when it is needed, so that `check` starts quickly."""

import gc
import io
import os
import sys
from importlib import import_module

from core.errors import Refusal

# For each command: its module, whether that needs Django to be imported, and a line of help.
COMMANDS = {
    "demo": ("demo", False, "Run a gateway and a real Slurm on this machine, and walk a job through them."),
    "check": ("check", False, "Check a script or a job request against a site's rules."),
    "serve": ("serve", False, "Run the whole gateway: web, tunnel, worker and beat."),
    "site": ("sites", True, "Discover, add, check, change and list clusters."),
    "account": ("accounts", True, "Import existing accounts from a spreadsheet, and export them."),
    "maintenance": ("maintenance", True, "Announce, list and end a cluster's maintenance windows."),
    "user": ("users", True, "Add people, and set their passwords."),
    "token": ("tokens", True, "Make API tokens."),
    "mail": ("mail", True, "Try the mail server."),
    "template": ("templates", True, "List and print the templates of mails and pages, to override them."),
    "web": ("serve", False, "Run the web process alone."),
    "tunnel": ("serve", False, "Run the process for connections into jobs and for apps alone."),
    "worker": ("serve", False, "Run a worker alone."),
    "beat": ("serve", False, "Run the worker's clock alone."),
    "backup": ("backups", False, "Save the database and the secret key."),
    "restore": ("backups", False, "Replace the database with a backup."),
    "rotate-key": ("keys", True, "Replace the secret key."),
    "settings": ("settings", False, "Print every setting and its default."),
    "codes": ("codes", False, "Print every code of an error, a warning or a job's reason."),
    "manage": ("manage", False, "Run one of Django's own commands, as manage.py does."),
}


def main() -> None:
    name = next(iter(sys.argv[1:]), "")
    if name == "--version":
        print(f"jobgate {import_module('importlib.metadata').version('jobgate')}")
        return
    if name not in COMMANDS:
        import_module("gateway.cli.apps").overview({name: summary for name, (*_, summary) in COMMANDS.items()})
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr does, for a locale without people's letters
    module_name, needs_django, _ = COMMANDS[name]
    gc.disable()  # loading makes no garbage, and looking for some would take a fifth of the time
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # looking for them reads every installed package's metadata
    if needs_django:
        import_module("gateway.cli.database").prepare()
    module = import_module(f"gateway.cli.commands.{module_name}")
    gc.freeze()
    gc.enable()
    try:
        (getattr(module, f"{name}_app", None) or module.app)(sys.argv[2:], prog_name=f"jobgate {name}")
    except Refusal as refusal:
        sys.exit(str(refusal))

"""All that a release promises, as lines that can be compared."""

import inspect
from argparse import ArgumentParser
from functools import reduce
from importlib import import_module
from operator import getitem

from typer import Typer
from typer.main import get_command

from core.errors import Code
from gateway.cli import COMMANDS
from gateway.cli.commands.check import build_parser as check_parser
from gateway.variables import VARIABLES
from jobgate_client.cli.parser import build_parser as jg_parser
from jobgate_client.client import Client
from jobgate_client.jobs import Jobs
from jobgate_client.workspace import Workspace
from sites.profiles.loading import ProfileFile


def shape(schema, document, at):
    """Each field's path, with its types and choices. `!` marks a field that is required."""
    if "$ref" in schema:
        schema = reduce(getitem, schema["$ref"].split("/")[1:], document)
    for part in schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or []:
        yield from shape(part, document, at)
    kinds = schema.get("type", [])
    yield from (f"{at}: {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))
    yield from (f"{at} = {choice}" for choice in schema.get("enum", []))
    yield from (f"{at}.{name}!" for name in schema.get("required", []))
    inner = schema.get("properties", {}) | {"[]": schema.get("items"), "*": schema.get("additionalProperties")}
    for name, part in inner.items():
        if isinstance(part, dict):
            yield from shape(part, document, f"{at}.{name}")


def api(document):
    """What may be sent, and what comes back."""
    sent, got = set(), set()
    for path, verbs in document["paths"].items():
        for verb, operation in verbs.items():
            route = f"{verb.upper()} {path}"
            sent.add(route)
            for each in operation.get("parameters", []):
                sent |= {*shape(each["schema"], document, name := f"{route} {each['in']} {each['name']}")}
                sent |= {f"{name}!"} if each.get("required") else set()
            for kind, body in operation.get("requestBody", {}).get("content", {}).items():
                sent |= {*shape(body["schema"], document, f"{route} {kind} body")}
            for status, reply in operation["responses"].items():
                got |= {f"{route} {status} header {name}" for name in reply.get("headers", {})}
                for kind, body in reply.get("content", {}).items():
                    got |= {*shape(body["schema"], document, f"{route} {status} {kind} body")}
    return sent, got


def _argparse(name, parser: ArgumentParser):
    yield name
    for action in parser._actions:
        yield from (f"{name} {flag}" for flag in action.option_strings)
        for word, inner in action.choices.items() if isinstance(action.choices, dict) else ():
            yield from _argparse(f"{name} {word}", inner)


def _click(name, command):
    yield name
    yield from (f"{name} {flag}" for each in command.params for flag in each.opts if flag.startswith("-"))
    for word, inner in getattr(command, "commands", {}).items():
        yield from _click(f"{name} {word}", inner)


def _commands():
    yield from _argparse("jg", jg_parser())
    yield from _argparse("jobgate check", check_parser("check"))
    for name, (module_name, *_) in COMMANDS.items():
        module = import_module(f"gateway.cli.commands.{module_name}")
        if isinstance(app := getattr(module, f"{name}_app", None) or module.app, Typer):
            yield from _click(f"jobgate {name}", get_command(app))


def _client():
    for kind in (Client, Jobs, Workspace):
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            if not name.startswith("_") or (kind, name) == (Client, "__init__"):
                yield f"python {kind.__name__}.{name}"
                for place, each in enumerate(list(inspect.signature(method).parameters.values())[1:]):
                    where = place if each.kind is each.POSITIONAL_OR_KEYWORD else "named"
                    yield f"python {kind.__name__}.{name}({where}: {each.name})"


def names():
    """Codes, commands, flags, settings, profile keys and the client's functions."""
    found = {*_commands(), *_client(), *(f"setting JOBGATE_{name}" for name in VARIABLES)}
    found |= {f"code {code}" for kind in Code.__subclasses__() for code in kind}
    profile = ProfileFile.model_json_schema()
    return found | {*shape(profile, profile, "profile")}

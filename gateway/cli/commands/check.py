"""`jobgate check`: the gateway's own check of a job, with no server, database or Django."""

import argparse
import json
import re
import sys
from contextlib import nullcontext
from pathlib import Path

from core.codes import InputCode
from core.errors import Malformed, Problem
from core.validation import validate
from sites.directives.text import with_unix_lines
from sites.policy.check import check_job
from sites.profiles.loading import load_profile
from sites.specs.job import MAX_SCRIPT_BYTES, JobSpec
from sites.specs.verdict import Placement, Verdict
from sites.specs.wording import amount

MAX_FILE_BYTES = 8 * MAX_SCRIPT_BYTES  # JSON may spend six bytes on one character
RED = 31
GREEN = 32
YELLOW = 33


def build_parser(prog_name: str) -> argparse.ArgumentParser:
    # Not typer, whose import would take a quarter of this command's time.
    summary = "Check a job against a site's rules, with no server or account. Exits 1 if it would be refused."
    parser = argparse.ArgumentParser(prog_name, description=summary)
    parser.add_argument("file", type=Path, help="a job script, a job request (.json), or - for a script on stdin")
    parser.add_argument("--site", required=True, metavar="PROFILE", help="a bundled profile's name, or a file")
    parser.add_argument("--json", action="store_true", help="print what POST /api/v1/jobs/check returns")
    return parser


def app(args: list[str], prog_name: str) -> None:
    given = build_parser(prog_name).parse_args(args)
    sys.exit(0 if check_file(given.file, given.site, as_json=given.json) else 1)


def check_file(file: Path, site: str, *, as_json: bool) -> bool:
    source = site
    script = ""
    try:
        profile = load_profile(site)
        source = str(file)
        spec = validate(JobSpec, _request(file))
        script = with_unix_lines(spec.script)
        verdict = check_job(spec, profile)
    except Malformed as malformed:
        verdict = Verdict(list(malformed.problems), [])
    if as_json:
        print(json.dumps(verdict.as_json(), indent=2))
    else:
        _report(verdict, source, script.split("\n"))
    return verdict.ok


def _request(file: Path) -> object:
    try:
        with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            problem = Problem(InputCode.SCRIPT_TOO_LARGE, "The file is far over 1 MiB.", "Give a job's script.")
            raise Malformed(problem)
        if file.suffix.lower() == ".json":
            return json.loads(content)
        return {"script": content.decode(), "script_name": None if str(file) == "-" else file.name}
    except OSError as error:
        detail = f"The file cannot be read: {error.strerror}."
        fix = "Check its name."
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        detail = f"The file is not UTF-8, from line {line} on."
        fix = "Save it as UTF-8."
    except (ValueError, RecursionError) as error:
        detail = f"The file is not JSON: {error}."
        fix = "Correct that place."
    raise Malformed(Problem(InputCode.INVALID_VALUE, detail, fix))


def _report(verdict: Verdict, source: str, lines: list[str]) -> None:
    script = f"{source}:script" if source.lower().endswith(".json") else source
    for kind, colour, problems in (("error", RED, verdict.errors), ("warning", YELLOW, verdict.warnings)):
        for problem in sorted(problems, key=lambda problem: problem.line or 0):
            place = f"{script}:{problem.line}" if problem.line else source
            field = f"{problem.field}: " if problem.field not in (None, "script") and not problem.line else ""
            label = _coloured(f"{kind}[{problem.code}]", colour)
            print(f"{place}: {label}: {_printable(field + problem.detail)}")
            if problem.line:
                print(f"  {problem.line:>4} | {_printable(lines[problem.line - 1][:160])}")
            print(f"  fix: {_printable(problem.fix)}")
    if verdict.placement:
        print(f"{source}: {_coloured('ok', GREEN)}: {_summary(verdict.placement)}")
        print(f"  {verdict.placement.why}\n  options: {' '.join(verdict.directives)}")
    else:
        print(f"{source}: refused, {len(verdict.errors)} error{'' if len(verdict.errors) == 1 else 's'}")


def _summary(placement: Placement) -> str:
    parts = [
        amount("gpus", placement.gpus) + (f" ({placement.gpu_model})" if placement.gpu_model else ""),
        amount("cpus", placement.cpus),
        *([amount("memory", placement.memory_mib)] if placement.memory_mib else []),
        amount("walltime", placement.walltime_seconds),
    ]
    queue = f" in {placement.queue}" if placement.queue else ""
    return f"{', '.join(parts)}, on {amount('nodes', placement.nodes)} of {placement.site}{queue}"


def _coloured(text: str, colour: int) -> str:
    return f"\x1b[1;{colour}m{text}\x1b[0m" if sys.stdout.isatty() else text


def _printable(text: str) -> str:
    """Replace control characters, so that a script cannot steer the terminal."""
    return re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", "?", text)

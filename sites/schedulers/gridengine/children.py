"""Jobs that a job submits with qsub."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from xml.etree import ElementTree

from sites.directives.lines import Word, words
from sites.schedulers.base import Call
from sites.schedulers.gridengine.directives import option_tables as table
from sites.schedulers.gridengine.directives.syntax import WORD_PIECES, options, qsub_lines
from sites.schedulers.records import Description, Submission, UnreadableOutput, output_of, read_timestamp
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant
from sites.ssh.framing import Answer

# These ask for no resource, and mean in a job what they mean on the login node.
UNCHECKED = {"-a", "-b", "-e", "-hold_jid", "-hold_jid_ad", "-i", "-j", "-M", "-m", "-N", "-o", "-S", "-shell", "-sync"}
UNCHECKED |= {"-terse", "-V", "-v", "-w"}
_WITHOUT_VALUE = {name for name, count in table.UNDERSTOOD.items() if not count}

# A job without -V starts with a new PATH. Bash puts the stand-in back on it, for the jobs that it submits in turn.
STAND_IN_HEADER = f"""\
jg_prefix='#$' jg_directives_end='' jg_submitter=$JOB_ID jg_shell_option=-S
jg_without_value='^({"|".join(sorted(_WITHOUT_VALUE))})$'
jg_unchecked='^({"|".join(sorted(UNCHECKED))})$'
jg_no_job='^(-help|-verify)$'
set -- -v "BASH_ENV=${{0%/*}}/path.sh,JOBGATE_WORKSPACE=$JOBGATE_WORKSPACE" "$@\""""


def read_submission(call: Call, found: Diagnostics) -> Submission:
    given = words(qsub_lines(call.directives, found), found, WORD_PIECES, backslash_escapes=False)
    given += [Word(word, 0) for word in call.words]
    # The reader refuses a dependency, which here can only be on what the Unix user sees anyway.
    given = [Word("-M", word.line) if word.text.startswith("-hold_jid") else word for word in given]
    read = options(given, found)
    values = {option.name: " ".join(option.arguments) for option in read}
    lines = [
        " ".join(["#$", name, *(shlex.quote(" ".join(argument.splitlines())) for argument in arguments)])
        for name, arguments, _ in read
        if name not in UNCHECKED | {"-wd"}
    ]
    # As for any job of the gateway, the workspace takes the place of the home.
    has_folder = bool(values.keys() & {"-cwd", "-wd"})
    folder = posixpath.join(call.folder, values.get("-wd", "")) if has_folder else call.workspace
    is_joined = values.get("-j", "n").lower()[:1] in ("y", "t", "1")
    streams = {"stdout": "-o"} if is_joined else {"stdout": "-o", "stderr": "-e"}
    paths = {stream: re.sub(r"^[\w.-]*:", "", values.get(option, "")) for stream, option in streams.items()}
    return Submission(
        script="\n".join(["#!/bin/bash", *lines, ""]),
        name=values.get("-N") or posixpath.basename(call.script_path) or "STDIN",
        folder=posixpath.normpath(folder),
        logs={
            stream: path if path.startswith("$HOME") else posixpath.join(folder, path) for stream, path in paths.items()
        },
        is_held="-h" in values,
        added=() if has_folder else ("-wd", call.workspace),
    )


def describe_command(job_ids: Sequence[str]) -> str:
    return shlex.join(["env", "LC_ALL=C", "qstat", "-xml", "-j", ",".join(job_ids)])


def read_descriptions(answer: Answer, grant: Grant) -> list[Description]:
    if "<unknown_jobs" in answer.text:
        return []
    document = re.search(r"<djob_info>.*</djob_info>", answer.text, re.DOTALL)
    try:
        root = ElementTree.fromstring(re.sub(r"[\x00-\x08\x0b-\x1f]", "", document[0] if document else ""))
    except ElementTree.ParseError as error:
        raise UnreadableOutput(f"qstat failed: {output_of(answer)}") from error
    described = []
    for job in root:
        variables = {each.findtext("VA_variable"): each.findtext("VA_value") for each in job.iterfind("JB_env_list/*")}
        folder = variables.get("__SGE_PREFIX__O_WORKDIR") or ""
        # Univa's variants count milliseconds.
        if submitted_at := read_timestamp(job.findtext("JB_submission_time", "")[:10]):
            described.append(
                Description(job.findtext("JB_job_number", ""), submitted_at, folder, _as_options(job, grant))
            )
    return described


def _as_options(job: ElementTree.Element, grant: Grant) -> list[str]:
    def texts(path: str) -> list[str]:
        return [each.text or "" for each in job.iterfind(path)]

    resources = zip(
        texts("JB_hard_resource_list/*/CE_name"), texts("JB_hard_resource_list/*/CE_stringval"), strict=False
    )
    span = [job.findtext(f"JB_ja_structure/*/RN_{part}") for part in ("min", "max", "step")]
    is_array = job.findtext("JB_is_array") == "true" or span[:2] != ["1", "1"]
    values = {
        "-l": ",".join(f"{name}={value}" for name, value in resources),
        "-q": ",".join(texts("JB_hard_queue_list/*/QR_name")),
        "-P": grant.scheduler_account and job.findtext("JB_project"),
        "-t": is_array and all(span) and "{}-{}:{}".format(*span),
        "-N": job.findtext("JB_job_name"),
        "-wd": job.findtext("JB_cwd") or job.findtext("JB_env_list/*[VA_variable='__SGE_PREFIX__O_HOME']/VA_value"),
        "-o": job.findtext("JB_stdout_path_list/*/PN_path"),
        "-e": job.findtext("JB_stderr_path_list/*/PN_path"),
        "-j": job.findtext("JB_merge_stderr"),
    }
    options = [word for name, value in values.items() if value for word in (name, value)]
    pe = job.findtext("JB_pe")
    return [*options, "-pe", pe, job.findtext("JB_pe_range/*/RN_max", "1")] if pe else options

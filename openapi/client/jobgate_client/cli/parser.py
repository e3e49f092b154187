"""The command line. Not typer, whose import alone would take a third of the time that `jg` may need to start."""

from argparse import REMAINDER, ArgumentParser
from collections.abc import Callable

from jobgate_client.cli.options import (
    add_filters,
    add_job,
    add_job_options,
    add_resources,
    byte_count,
    completed,
    count,
    ports,
    seconds,
    sweep,
    task_ids,
)

Command = Callable[..., ArgumentParser]


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "jg",
        description="Run jobs on your university's GPU clusters, through its jobgate.",
        epilog="Start with `jg login URL`, then try `jg run --gpus 1 --time 10m -- nvidia-smi`.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, summary: str) -> ArgumentParser:
        made = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        made.set_defaults(handler=handler)
        made.add_argument("-A", "--account", help="its project, its site or its id, if you have several")
        made.add_argument("--json", action="store_true", help="print JSON")
        return made

    for add in (_starting, _projects, _entering, _watching, _steering, _files, _access):
        add(command)
    return parser


def _starting(command: Command) -> None:
    run = command("run", "run:run", "Run a command on the cluster, in a copy of this folder.")
    run.add_argument(
        "-o", "--output", action="append", default=[], metavar="PATH", help="fetch what the job wrote there"
    )
    run.add_argument("-i", "--input", action="append", default=[], metavar="PATH", help="send this in any case")
    run.add_argument("-d", "--detach", action="store_true", help="print the job's id and leave it running")
    run.add_argument("--clean", action="store_true", help="delete the run's folder if all went well")
    run.add_argument("--no-srun", action="store_true", help="the command starts its processes by itself")
    run.add_argument(
        "--max-size", type=byte_count, default="500M", metavar="SIZE", help="refuse a larger folder (500M)"
    )
    run.add_argument("--continue", dest="earlier", metavar="JOB", help="start in that run's folder, after its end")
    run.add_argument(
        "--sweep", action="append", default=[], type=sweep, metavar="NAME=A,B", help="a task for each value of {NAME}"
    )
    run.add_argument("command", nargs=REMAINDER, metavar="-- COMMAND", help="and its arguments")
    shell = command("shell", "shell:shell", "Work on a terminal: in a new job, which ends with it, or a running one.")
    add_job(shell, "--job", help="enter this running job")
    shell.add_argument("--terminal", metavar="NUMBER", help="with --job: take this terminal from where it is attached")
    _add_task(shell)
    shell.add_argument("command", nargs=REMAINDER, metavar="-- COMMAND", help="in place of bash")
    notebook = command("notebook", "forward:notebook", "Start JupyterLab in a job, and open it.")
    notebook.add_argument("--app", default="jupyter", metavar="NAME", help="another app, such as vscode or tensorboard")
    _add_browser_options(notebook)
    submit = command("submit", "submit:submit", "Submit a script, and print the job's id.")
    check = command("check", "submit:check", "Say whether a script would be accepted, and where it would go.")
    for parser in (submit, check):
        parser.add_argument("file", help="a script, - for one on standard input, or a request or batch in a .json file")
        parser.add_argument("args", nargs="*", default=[], help="the script's arguments; after -- if one starts with -")
    resubmit = command("resubmit", "submit:resubmit", "Submit a job again, with changes.")
    add_job(resubmit, "job")
    resubmit.add_argument("--failed", action="store_true", help="of an array, only the tasks that did not complete")
    resubmit.add_argument("--replace", action="store_true", help="cancel it if unfinished, and keep its dependents")
    for parser in (shell, notebook, submit, check, resubmit):
        parser.add_argument("--workdir", metavar="PATH", help="where it starts, in the workspace")
    for parser in (submit, resubmit):
        parser.add_argument("-w", "--wait", action="store_true", help="wait, and exit as `jg wait` does")
        parser.add_argument("--key", help="an idempotency key: the same command again gives the same job")
    for parser in (run, shell, notebook, submit, check, resubmit):
        add_job_options(parser, may_wait=parser not in (shell, notebook))


def _projects(command: Command) -> None:
    init = command("init", "project:init", "Describe this folder's project in a jobgate.toml.")
    add_resources(init)
    init.add_argument("-m", "--module", action="append", default=[], metavar="NAME", help="load this module first")
    attach = command("attach", "attach:attach", "Follow a run to its end, and fetch its outputs.")
    fetch = command("fetch", "attach:fetch", "Fetch a run's outputs into this folder.")
    for parser in (attach, fetch):
        add_job(parser, "job", nargs="?", default="last")
    results = command("results", "results:results", "Set the values in each task's JSON file beside its parameters.")
    add_job(results, "job")
    results.add_argument("file", help="such as metrics.json")
    results.add_argument("--csv", action="store_true", help="print CSV")
    clean = command("clean", "project:clean", "Remove old runs and environments from the workspace. It asks first.")
    clean.add_argument("--older-than", type=seconds, default="30d", metavar="TIME", help="unused for this long (30d)")
    clean.add_argument("-n", "--dry-run", action="store_true", help="only show what it would remove")
    clean.add_argument("-y", "--yes", action="store_true", help="do not ask")


def _entering(command: Command) -> None:
    execute = command("exec", "enter:execute", "Run a command inside a running job, and exit with its code.")
    add_job(execute, "job")
    execute.add_argument("command", nargs=REMAINDER, metavar="-- COMMAND", help="and its arguments")
    forward = command("forward", "forward:forward", "Reach a port of a running job on this machine's loopback.")
    add_job(forward, "job")
    forward.add_argument("ports", type=ports, metavar="[LOCAL:]PORT", help="LOCAL 0 takes any free port")
    for parser in (execute, forward):
        _add_task(parser)
    open_app = command("open", "forward:open_app", "Open a running app in the browser.")
    add_job(open_app, "job", nargs="?", default="last")
    _add_browser_options(open_app)
    command("ssh-config", "enter:ssh_config", "Print what lets ssh, scp, rsync and VS Code reach your running jobs.")
    proxy = command("ssh-proxy", "enter:ssh_proxy", "Carry ssh's connection into a job. `jg ssh-config` sets it up.")
    proxy.add_argument("host", metavar="JOB.jg")
    proxy.add_argument("--runs-as", metavar="USER", help="only exit with 0 if the job runs as this Unix user")


def _add_task(parser: ArgumentParser) -> None:
    parser.add_argument("--task", type=count, metavar="ID", help="of a running array; by default its first running one")


def _add_browser_options(parser: ArgumentParser) -> None:
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    parser.add_argument("--port", type=count, help="reach it through this port of loopback, or with 0 any")


def _watching(command: Command) -> None:
    ls = command("ls", "status:ls", "List jobs, newest first.")
    add_filters(ls)
    ls.add_argument("-u", "--unfinished", action="store_true", help="only those that wait or run")
    ls.add_argument("-n", "--limit", type=count, default=20, metavar="N", help="how many (20); 0 for all")
    status = command("status", "status:status", "Show a job, and why it waits or how it ended.")
    add_job(status, "job", nargs="?", default="last")
    part = status.add_mutually_exclusive_group()
    part.add_argument("--tasks", action="store_true", help="list an array's tasks")
    part.add_argument("--usage", action="store_true", help="only what it has used")
    top = command("top", "top:top", "Show what your running jobs use of their GPUs, CPUs and memory.")
    add_job(top, "job", nargs="?")
    top.add_argument("--once", action="store_true", help="do not refresh")
    logs = command("logs", "status:logs", "Print a job's standard output and standard error, each to ours.")
    add_job(logs, "job", nargs="?", default="last")
    logs.add_argument("-f", "--follow", action="store_true", help="go on until it ends, and exit as `jg wait` does")
    logs.add_argument("-n", "--tail", type=count, metavar="N", help="start at the last N lines")
    logs.add_argument("--stream", choices=["stdout", "stderr"], help="only this one, to standard output")
    logs.add_argument("--task", type=count, metavar="ID", help="of an array; by default its first")
    logs.add_argument("--failed", action="store_true", help="of each task of an array that has failed")
    wait = command("wait", "status:wait", "Wait for jobs, and exit with the code of the first that failed.")
    add_job(wait, "jobs", nargs="+")
    wait.add_argument("--timeout", type=seconds, metavar="TIME", help="give up after this long, such as 30m")


def _steering(command: Command) -> None:
    cancel = command("cancel", "cancel:cancel", "Cancel the jobs named, or all of yours that match the filters.")
    add_job(cancel, "jobs", nargs="*", default=[])
    add_filters(cancel)
    cancel.add_argument("--task", type=task_ids, metavar="IDS", help="only these tasks of an array, such as 3,7-9")
    cancel.add_argument("--keep-children", action="store_true", help="not the jobs that it has submitted")
    update = command("update", "cancel:update", "Change a waiting job's time limit or name. It keeps its place.")
    add_job(update, "job")
    update.add_argument("--time", "--walltime", dest="walltime", metavar="TIME", help="such as 90m or 2h")
    update.add_argument("--name")
    add_job(command("hold", "cancel:hold", "Keep waiting jobs from starting."), "jobs", nargs="+")
    add_job(command("release", "cancel:release", "Let held jobs start."), "jobs", nargs="+")


def _files(command: Command) -> None:
    def add_path(parser: ArgumentParser, name: str, summary: str, **options: str) -> None:
        completed(parser.add_argument(name, help=summary, **options), "paths")  # type: ignore[arg-type]

    remote = ":PATH is in the workspace, and JOB:PATH where that job started"
    cp = command("cp", "cp:cp", "Copy files and folders to, from or within the workspace.")
    add_path(cp, "sources", f"{remote}; - is standard input", nargs="+")
    add_path(cp, "target", "the new name, with a last / the folder to put them in, or - for standard output")
    cp.add_argument("--all", action="store_true", help="also a folder's files that seem unchanged")
    cp.add_argument("-f", "--force", "--overwrite", action="store_true", help="replace newer and changed files too")
    cp.add_argument("--exclude", action="append", default=[], metavar="PATTERN", help="leave out what matches, as *.pt")
    add_path(command("cat", "cp:cat", "Print files of the workspace."), "sources", remote, nargs="+")
    cp.add_argument("-r", action="store_true", help="not needed: folders are always copied")
    files = command("files", "files:ls", "List a folder of the workspace.")
    add_path(files, "path", remote, nargs="?", default=":")
    files.add_argument("-r", "--recursive", action="store_true", help="and all that is below it")
    add_path(command("mkdir", "files:mkdir", "Make folders in the workspace."), "paths", remote, nargs="+")
    mv = command("mv", "files:mv", "Move or rename in the workspace.")
    add_path(mv, "source", remote)
    add_path(mv, "target", "the new name, or with a last / the folder to put it in")
    mv.add_argument("-f", "--force", "--overwrite", action="store_true", help="replace a file")
    rm = command("rm", "files:rm", "Delete in the workspace.")
    add_path(rm, "paths", remote, nargs="+")
    rm.add_argument("-r", "--recursive", action="store_true", help="folders too, with all they hold")


def _access(command: Command) -> None:
    login = command("login", "login:login", "Store a token, read from the keyboard or standard input.")
    login.add_argument("url", nargs="?", help="the gateway's address; by default the last one")
    command("logout", "login:logout", "Forget the stored token.")
    sites = command("sites", "sites:sites", "List the clusters and their free GPUs, or show one and its nodes.")
    sites.add_argument("name", nargs="?")
    command("accounts", "sites:accounts", "List your accounts and what they allow.")
    command("usage", "sites:usage", "Show an account's GPU hours and disk.")
    tokens = command("tokens", "login:tokens", "List, add or revoke your tokens.")
    action = tokens.add_mutually_exclusive_group()
    action.add_argument("--add", metavar="NAME", help="print a new one; with --account, it opens only that")
    action.add_argument("--revoke", metavar="NAME", help="by its name or id")
    tokens.add_argument("--days", type=count, default=365, metavar="N", help="how long a new one works (365)")
    tokens.add_argument("--read-only", action="store_true", help="a new one changes nothing")
    completion = command("completion", "completion:script", 'Print code for your shell: eval "$(jg completion bash)".')
    completion.add_argument("shell", choices=["bash", "zsh", "fish"])

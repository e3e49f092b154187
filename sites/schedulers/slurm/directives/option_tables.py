"""Every option in sbatch's manuals from Slurm 22.05 to 26.05, in one of three tables."""

from sites.directives.parsed import Per

# Read into the request. `sbatch.py` gives each its meaning.
UNDERSTOOD = frozenset(
    """
    account array chdir comment constraint cpus-per-gpu cpus-per-task dependency error exclusive export get-user-env
    gpus gpus-per-node gpus-per-task gres hold ignore-pbs input job-name mail-type mail-user mem mem-per-cpu mem-per-gpu
    mincpus nodelist nodes ntasks ntasks-per-gpu ntasks-per-node open-mode output overcommit parsable partition qos
    quiet reservation signal time tmp verbose
    """.split()  # noqa: SIM905
)

# Those that give an amount: the field, and what the amount is for. Of two for one field, the later one here counts.
AMOUNTS: dict[str, tuple[str, Per]] = {
    "ntasks-per-gpu": ("tasks", "gpu"),
    "ntasks-per-node": ("tasks", "node"),
    "ntasks": ("tasks", "job"),
    "gpus-per-task": ("gpus", "task"),
    "gpus-per-node": ("gpus", "node"),
    "gres": ("gpus", "node"),
    "gpus": ("gpus", "job"),
    "mincpus": ("cpus", "node"),
    "cpus-per-gpu": ("cpus", "gpu"),
    "cpus-per-task": ("cpus", "task"),
    "mem-per-gpu": ("memory", "gpu"),
    "mem-per-cpu": ("memory", "cpu"),
    "mem": ("memory", "node"),
}
NODE_LAYOUT = ("extra-node-info", "sockets-per-node", "cores-per-socket", "threads-per-core")

_WORDS = r"[\w.,:=+*@&|!\[\]-]+"
_NUMBER = r"\d{1,9}"
_DATE = r"[\w:+./ -]+"

# Passed on if the value matches. None asks for GPUs or memory; `sbatch_amounts.py` counts those that add tasks.
HARMLESS = {
    "acctg-freq": _WORDS,
    "begin": _DATE,
    "consolidate-segments": "",
    "contiguous": "",
    "cores-per-socket": _NUMBER,
    "cpu-freq": _WORDS,
    "deadline": _DATE,
    "delay-boot": _WORDS,
    "distribution": _WORDS,
    "exclude": r"[\w.,\[\]-]*",  # with a slash it would name a file
    "extra-node-info": r"[\d*-]{1,9}(:[\d*-]{1,9}){0,2}",
    "gpu-bind": _WORDS,
    "gpu-freq": _WORDS,
    "gres-flags": _WORDS,
    "hint": "compute_bound|memory_bound|multithread|nomultithread",
    "kill-on-invalid-dep": "yes|no",
    "licenses": _WORDS,
    "mem-bind": _WORDS,
    "mem-update": r"\d{1,9}@[\d:-]+",
    "network": _WORDS,
    "nice": r"\d{0,9}",  # a negative one raises the priority
    "no-kill": "(off)?",
    "no-requeue": "",
    "ntasks-per-core": _NUMBER,
    "ntasks-per-socket": _NUMBER,
    "oom-kill-step": "[01]?",
    "oversubscribe": "",
    "power": _WORDS,
    "prefer": _WORDS,
    "profile": _WORDS,
    "propagate": r"[\w,]*",
    "requeue": r"\w*",
    "resources": _WORDS,
    "resv-ports": r"\d{0,9}",
    "segment": _NUMBER,
    "sockets-per-node": _NUMBER,
    "spread-segments": "",
    "stepmgr": "",
    "switches": _WORDS,
    "threads-per-core": _NUMBER,
    "time-min": r"[\d:-]+",
    "tres-bind": r"[\w.,:+*/-]+",
    "use-min-nodes": "",
    "wait-all-nodes": "[01]",
    "wckey": f"({_WORDS})?",
}

_REMOVE = "Remove it."
_NO_JOB = "it would submit no job", _REMOVE
_IDENTITY = "jobs run as the account's Unix user", _REMOVE
_ONE_CLUSTER = "a site is one cluster", "Remove it, and send the job to an account on that cluster."
_STAGING = "burst buffers are not part of a grant", "Copy the data in the script."
_CONTAINER = "jobgate's wrapper must run on the node itself", "Start the container in the script, as with apptainer."
_SPECIALIZED = "it takes whole nodes and keeps part of them idle", "Use --exclusive, if you need whole nodes."

# Each with the reason and the fix.
REFUSED = {
    "batch": ("jobgate chooses the nodes' features", "Use --constraint."),
    "bb": _STAGING,
    "bbf": _STAGING,
    "cluster-constraint": _ONE_CLUSTER,
    "clusters": _ONE_CLUSTER,
    "container": _CONTAINER,
    "container-id": _CONTAINER,
    "core-spec": _SPECIALIZED,
    "export-file": ("the file would be read on the login node, unchecked", "Use `env` in the request."),
    "extra": ("the site's plugins may read it as a request that jobgate cannot check", _REMOVE),
    "gid": _IDENTITY,
    "gpus-per-socket": ("the number of GPUs would depend on the node", "Use --gpus or --gpus-per-node."),
    "help": _NO_JOB,
    "mcs-label": ("the label decides who shares a node, which is the site's to say", _REMOVE),
    "nodefile": ("the file would be read on the login node, unchecked", "Use --nodes."),
    "priority": ("priorities are the site's to set", "Remove it, or lower the job's priority with --nice."),
    "reboot": ("rebooting nodes is for administrators", _REMOVE),
    "runtime": _CONTAINER,
    "spread-job": ("it could add nodes, and GPUs with them", "Use --nodes."),
    "test-only": ("it would submit no job", "Remove it. `jobgate check` and /jobs/check are the dry run."),
    "thread-spec": _SPECIALIZED,
    "tres-per-task": ("it can ask for resources of any kind", "Use --cpus-per-task and --gpus-per-task."),
    "uid": _IDENTITY,
    "usage": _NO_JOB,
    "version": _NO_JOB,
    "wait": ("the gateway does not wait at the login node", "Remove it, and follow the job's state."),
    "wrap": ("the script is what runs", "Write the command into the script."),
}

OLD_NAMES = {"tasks-per-node": "ntasks-per-node", "workdir": "chdir", "cluster": "clusters", "share": "oversubscribe"}

NAMES = {name: name for name in (*sorted(UNDERSTOOD), *HARMLESS, *REFUSED)} | OLD_NAMES

SHORT = {
    "A": "account", "a": "array", "B": "extra-node-info", "b": "begin", "C": "constraint", "c": "cpus-per-task",
    "D": "chdir", "d": "dependency", "e": "error", "F": "nodefile", "G": "gpus", "H": "hold", "h": "help",
    "i": "input", "J": "job-name", "k": "no-kill", "L": "licenses", "M": "clusters", "m": "distribution",
    "N": "nodes", "n": "ntasks", "O": "overcommit", "o": "output", "p": "partition", "Q": "quiet", "q": "qos",
    "S": "core-spec", "s": "oversubscribe", "t": "time", "V": "version", "v": "verbose", "W": "wait",
    "w": "nodelist", "x": "exclude",
}  # fmt: skip

# All other options need a value, and take the next word for it.
WITHOUT_VALUE = {name for name, pattern in HARMLESS.items() if not pattern} | {
    "help", "hold", "ignore-pbs", "overcommit", "parsable", "quiet", "reboot", "spread-job", "test-only", "usage",
    "verbose", "version", "wait",
}  # fmt: skip
OPTIONAL_VALUE = {"exclusive", "get-user-env", "nice", "no-kill", "oom-kill-step", "propagate", "requeue", "resv-ports"}

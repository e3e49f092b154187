"""Every option of qsub in one of three tables, and the usual names of resources.

The options are those of Son of Grid Engine 8.1.9, Univa Grid Engine 8.6 and Open Cluster Scheduler 9.2.
"""

# Read into the request, each with the number of its arguments. `qsub.py` gives each its meaning.
UNDERSTOOD = {
    "-ar": 1, "-b": 1, "-C": 1, "-clear": 0, "-cwd": 0, "-e": 1, "-h": 0, "-hard": 0, "-i": 1, "-j": 1, "-l": 1,
    "-M": 1, "-m": 1, "-N": 1, "-notify": 0, "-now": 1, "-o": 1, "-P": 1, "-pe": 2, "-q": 1, "-S": 1, "-shell": 1,
    "-soft": 0, "-sync": 1, "-t": 1, "-tc": 1, "-terse": 0, "-V": 0, "-v": 1, "-w": 1, "-wd": 1,
}  # fmt: skip

_YES_OR_NO = "(?i)y|yes|n|no"

# Passed on if the argument matches. None of these can give a job more than was checked.
HARMLESS = {
    "-A": r"\w[\w.,:=+@/ -]*",  # a label in the accounting record
    "-a": r"\d{8,12}(\.\d\d)?",
    "-binding": r"((env|pe|set) )?(linear|striding|explicit)[\w:,]*",
    "-c": r"[nsmxr]+|[\d:]+",
    "-dl": r"\d{8,12}(\.\d\d)?",
    "-js": "0",  # any other share raises the priority
    "-p": r"0|-\d{1,4}",  # a positive one raises the priority
    "-pty": _YES_OR_NO,
    "-R": _YES_OR_NO,
    "-r": _YES_OR_NO,
    # Only in Univa Grid Engine.
    "-mbind": r"[\w:]+",
    "-rdi": _YES_OR_NO,
    "-rou": r"[\w,]+",
    "-umask": "[0-7]{1,4}",
    # Only in Open Cluster Scheduler.
    "-bamount": r"\d{1,4}",
    **dict.fromkeys(
        ["-bfilter", "-binstance", "-bsort", "-bstart", "-bstop", "-bstrategy", "-btype", "-bunit"], r"\w+"
    ),
}

_REMOVE = "Remove it."
_CONTEXT = "the site's scripts may read a job's context as a request", "Use `labels` in the request."
_CONTAINER = "jobgate's wrapper must run on the node itself", "Start the container in the script, as with apptainer."
_DEPENDENCY = "the scheduler's ids and names may be other people's jobs", "Use `depends_on` or `after` in the request."
_INTERACTIVE = "it is for interactive jobs", _REMOVE
_PRIORITY = "priorities are the site's to set", _REMOVE
_UNCHECKED = "it could change the job after it was checked", "Write the options out."

# Each with the reason and the fix.
REFUSED = {
    "-@": _UNCHECKED,
    "-ac": _CONTEXT,
    "-ckpt": ("the site's checkpointing would restart jobgate's wrapper", "Save checkpoints on a signal: see -notify."),
    "-dc": _CONTEXT,
    "-display": _INTERACTIVE,
    "-help": ("it would submit no job", _REMOVE),
    "-hold_jid": _DEPENDENCY,
    "-hold_jid_ad": _DEPENDENCY,
    "-inherit": _INTERACTIVE,
    "-jsv": _UNCHECKED,
    "-masterq": ("jobgate places a job in one queue", "Use -q."),
    "-noshell": _INTERACTIVE,
    "-nostdin": _INTERACTIVE,
    "-ot": _PRIORITY,
    "-sc": _CONTEXT,
    "-u": ("jobs run as the account's Unix user", _REMOVE),
    "-verbose": _INTERACTIVE,
    "-verify": ("it would submit no job", "Remove it. `jobgate check` and /jobs/check are the dry run."),
    # Only in Univa Grid Engine or Open Cluster Scheduler.
    "-adds": _UNCHECKED,
    "-clearp": _UNCHECKED,
    "-clears": _UNCHECKED,
    "-dept": _PRIORITY,
    "-jc": _UNCHECKED,
    "-masterl": ("every node of a job gets the same resources", "Use -l."),
    "-mods": _UNCHECKED,
    "-par": ("it would change the number of nodes", "Use `nodes` in the request."),
    "-reconnect": _INTERACTIVE,
    "-scope": ("every node of a job gets the same resources", "Use -l and -q alone."),
    "-si": ("the gateway's requests belong to no session", _REMOVE),
    "-suspend_remote": _INTERACTIVE,
    "-tcon": ("jobgate limits how many of an array's tasks run at once", _REMOVE),
    "-when": ("it is for changing a job with qalter", _REMOVE),
    "-X": _INTERACTIVE,
    "-xd": _CONTAINER,
    "-xd_run_as_image_user": _CONTAINER,
    "-xdv": _CONTAINER,
}

# How sites commonly name resources for -l. A profile's own names come on top.
GPU_COUNTS = {"gpu", "gpus", "ngpus", "num_gpus", "gpu_card", "cuda", "nvidia"}
GPU_MODELS = {"gpu_type", "gpu_model", "gputype"}
GPU_MEMORY = {"gpu_mem", "gpu_memory", "gpu_ram", "gpumem", "cuda_memory"}
COMPUTE_CAPABILITY = {"compute_cap", "gpu_c", "cuda_cc"}
MEMORY_LIMITS = {"h_vmem", "s_vmem", "h_data", "s_data", "h_rss", "s_rss"}  # enforced, and always for each slot
BUILT_IN_MEMORY = MEMORY_LIMITS | {"mem_free", "mf", "virtual_free", "vf"}
MEMORY = BUILT_IN_MEMORY | {"m_mem_free", "mem", "tmem", "mem_per_core", "ram_free", "rmem"}
DISK = {"scratch", "tmpfs", "tmp_free", "tmpspace"}
EXCLUSIVE = {"excl", "exclusive"}
# Every Grid Engine has these, and each can only narrow what a job gets.
BUILT_IN = {"a", "arch", "h_core", "h_cpu", "h_fsize", "h_stack", "s_core", "s_cpu", "s_fsize", "s_stack", "num_proc"}
BUILT_IN |= {"mem_total", "mt"}

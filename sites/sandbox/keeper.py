"""Runs one program, and kills it with all that it started when standard input closes or SIGTERM comes.

The owner holds the other end of standard input, so the kernel closes it however the owner ends. Being a subreaper,
the keeper inherits whatever detaches itself: jobs, slurmstepd, `nohup`. It runs as a script, on the standard library
alone, because one is started for every daemon.
"""

import contextlib
import ctypes
import json
import os
import select
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn

PR_SET_SECUREBITS = 28
PR_SET_CHILD_SUBREAPER = 36
PR_CAP_AMBIENT = 47
PR_CAP_AMBIENT_RAISE = 2
SECBIT_NO_SETUID_FIXUP = 4
CAPABILITY_VERSION = 0x20080522
CAP_DAC_OVERRIDE = 1
CLONE_NEWNS = 0x20000
MS_BIND = 0x1000
MS_REC = 0x4000
MS_SLAVE = 0x80000


def descendants(ancestor: int) -> dict[int, str]:
    """Return the name of each living process below `ancestor`, by id."""
    children: dict[int, list[tuple[int, str]]] = {}
    for stat in (Path(entry, "stat") for entry in Path("/proc").iterdir() if entry.name.isdigit()):
        with contextlib.suppress(OSError):  # it ended meanwhile
            head, _, tail = stat.read_text(errors="replace").rpartition(") ")
            state, parent, _ = tail.split(" ", 2)
            name = "" if state == "Z" else head.partition("(")[2]
            children.setdefault(int(parent), []).append((int(stat.parent.name), name))
    found = children.pop(ancestor, [])
    for pid, _ in found:
        found += children.pop(pid, [])
    return {pid: name for pid, name in found if name}


def send(number: int, pids: list[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def libc(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def rearrange_mounts(hide: list[str], show: list[str]) -> None:
    """Make the folders in `hide` look empty but for those in `show`, for this process and its children alone."""
    libc("unshare", CLONE_NEWNS)
    libc("mount", None, b"/", None, MS_REC | MS_SLAVE, None)  # nothing mounted here reaches the machine
    handles = {path: os.open(path, os.O_PATH) for path in show}
    for path in hide:
        libc("mount", b"tmpfs", os.fsencode(path), b"tmpfs", 0, b"mode=755,size=1m")
    for path, handle in handles.items():
        Path(path).mkdir(parents=True, exist_ok=True)
        libc("mount", f"/proc/self/fd/{handle}".encode(), os.fsencode(path), None, MS_BIND | MS_REC, None)


def become(uid: int, *, ignore_permissions: bool) -> None:
    if ignore_permissions:
        libc("prctl", PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP, 0, 0, 0)
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)
    if ignore_permissions:
        header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0)
        libc("capset", header, (ctypes.c_uint32 * 6)(*[1 << CAP_DAC_OVERRIDE] * 3))
        libc("prctl", PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0)


def execute(launch: dict[str, Any]) -> NoReturn:
    try:
        os.setsid()
        os.umask(0o022)
        os.dup2(launch.get("stdin") or os.open(os.devnull, os.O_RDONLY), 0)
        if launch["hide"]:
            rearrange_mounts(launch["hide"], launch["show"])
        if launch["uid"] != os.getuid():
            become(launch["uid"], ignore_permissions=launch["ignore_permissions"])
        os.chdir(launch["cwd"])
        os.closerange(3, 2**16)
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)  # an ignored signal would stay ignored, down to the jobs
        os.execvpe(launch["argv"][0], launch["argv"], launch["env"])
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def reap(statuses: dict[int, int]) -> bool:
    """Collect the children that have ended, and say whether any is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses.setdefault(*ended)
    except ChildProcessError:
        return False
    return True


def keep(launch: dict[str, Any]) -> int:
    libc("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signals, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    program = os.fork() or execute(launch)
    statuses: dict[int, int] = {}
    while reap(statuses) and (launch["linger"] or program not in statuses):
        if 0 in select.select([0, signals], [], [])[0] or signal.SIGTERM in os.read(signals, 4096):
            break
    while reap(statuses):
        send(signal.SIGKILL, list(descendants(os.getpid())))
        select.select([], [], [], 0.005)
    code = os.waitstatus_to_exitcode(statuses[program])
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(keep(json.loads(sys.stdin.buffer.readline())))

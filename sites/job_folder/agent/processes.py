"""Starting programs so that none outlives the job. Without cgroups, a scheduler misses those that detach."""

import contextlib
import ctypes
import os
import shutil
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import Callable

PR_SET_CHILD_SUBREAPER = 36
CHECK_SECONDS = 0.1
GRACE_SECONDS = 1


def fork(main: Callable[[], int]) -> int:
    """Run a function in a child process, whose exit status is its result. Return the child's id."""
    pid = os.fork()
    if pid == 0:
        try:
            os._exit(main())
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    return pid


def execute(command: "list[str]", environment: "dict[str, str]") -> int:
    """Replace this process. The program does not inherit the signals that Python and the wrapper ignore."""
    for number in range(1, signal.NSIG):
        with contextlib.suppress(OSError, ValueError):
            signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"jobgate: {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return 127


def exit_code(status: int) -> int:
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def run_supervised(main: Callable[[], int], runtime_dir: str) -> int:
    """Run a job's main program, and end all that it has started when it or this process ends."""
    own = os.getpid()
    supervisor = fork(lambda: supervise(main, own, runtime_dir, wait_for_orphans=False))
    return exit_code(os.waitpid(supervisor, 0)[1])


def supervise(main: Callable[[], int], job_pid: int, runtime_dir: str, *, wait_for_orphans: bool) -> int:
    """Run `main` in a child, adopt its orphans, and end them all once the process `job_pid` is gone."""
    os.setsid()  # Grid Engine kills the job's process group, and this process must be left to clean up
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU):
        signal.signal(number, signal.SIG_IGN)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = fork(main)
    code = None
    with contextlib.suppress(ChildProcessError):
        while _exists(job_pid) and (code is None or wait_for_orphans):
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == child:
                code = exit_code(status)
            elif not pid:
                time.sleep(CHECK_SECONDS)
    _end_descendants()
    if not _exists(job_pid):
        shutil.rmtree(runtime_dir, ignore_errors=True)
    return 1 if code is None else code


def _exists(pid: int) -> bool:
    return Path(f"/proc/{pid}").exists()


def _end_descendants() -> None:
    began = time.monotonic()
    _signal_descendants(signal.SIGTERM)
    with contextlib.suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(CHECK_SECONDS / 5)
                if time.monotonic() - began > GRACE_SECONDS:
                    _signal_descendants(signal.SIGKILL)


def _signal_descendants(number: int) -> None:
    children: "dict[int, list[int]]" = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(folder.name))
    found = children.get(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
        with contextlib.suppress(OSError):
            os.kill(pid, number)

"""The web, tunnel, worker and beat processes, and running them all under one command."""

import ctypes
import gc
import logging
import multiprocessing
import os
import platform
import resource
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any, NoReturn

from celery.beat import Service
from celery.signals import worker_shutting_down
from django.conf import settings
from django.urls import get_resolver
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.net import SocketSpec  # type: ignore[attr-defined]
from granian.server.mp import MPServer

from gateway.peers import keep_exchanging
from gateway.wsgi import application
from jobs.tracking.long_poll import MAX_WAITERS
from worker.app import CalmScheduler, app
from worker.sweep import keep_sweeping

WEB_THREADS = MAX_WAITERS + 1500  # started as they are needed; a client that waits or streams holds one
FEWEST_CONNECTIONS = 8  # to PostgreSQL, for each web process; exports may hold four
STOP_SECONDS = 5
KEEPALIVE_SECONDS = 30
M_ARENA_MAX = -8  # from glibc's malloc.h


class _Server(MPServer):
    """Granian, but the kernel closes a connection whose client has vanished or has stopped reading."""

    def _init_shared_socket(self) -> None:
        if sys.platform != "linux":
            super()._init_shared_socket()  # type: ignore[no-untyped-call]
            return
        # Granian's worker would make the socket itself, out of reach. Connections inherit its options.
        self._ssp = None
        self._sso = None
        holder: Any = SocketSpec(self.bind_addr, self.bind_port, self.backlog).build()
        self._shd = holder
        with socket.socket(fileno=os.dup(holder.get_fd())) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, settings.IDLE_SECONDS * 1000)
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # for a followed log that is silent
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, KEEPALIVE_SECONDS)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, KEEPALIVE_SECONDS)


def _allow_many_files() -> None:
    with suppress(ValueError):  # as where the hard limit is endless
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # each client is one, and 1,024 is usual


def _use_one_heap() -> None:
    """Have all threads allocate from one heap. glibc would make eight for each core, and each keeps what is freed."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def web(host: str, port: int) -> None:
    _allow_many_files()
    _use_one_heap()
    processes = settings.WEB_PROCESSES or min(4, max(1, _cores() // 2))
    if pool := settings.DATABASES["default"]["OPTIONS"].get("pool"):
        pool["max_size"] = max(FEWEST_CONNECTIONS, pool["max_size"] // processes)
    _load_before_forking()
    _Server(
        "gateway.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=processes,
        blocking_threads=WEB_THREADS,
        backpressure=8192,  # counts idle kept-alive connections too
        log_level=LogLevels.error,
        log_dictconfig={**settings.LOGGING, "loggers": {}},
        workers_kill_timeout=STOP_SECONDS - 2,
    ).serve(target_loader=_load_application, wrap_loader=False)


def _load_application() -> Any:
    _end_with_parent()
    threading.Thread(target=keep_exchanging, daemon=True).start()
    return application


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _load_before_forking() -> None:
    """Load all views, and have the collector leave them alone, so that the processes share this memory."""
    get_resolver().check()
    gc.freeze()


def tunnel(listener: socket.socket) -> None:
    from gateway.tunnel.server import serve  # aiohttp and asyncssh take memory that the other processes do not need

    _allow_many_files()
    serve(listener)


def _exit_soon(**_: object) -> None:
    """Give running tasks a moment to finish. One on a hung site is cut short, which any task can bear."""
    timer = threading.Timer(STOP_SECONDS - 2, os._exit, [0])
    timer.daemon = True
    timer.start()


def worker() -> None:
    _use_one_heap()
    worker_shutting_down.connect(_exit_soon)
    threading.Thread(target=keep_sweeping, daemon=True).start()
    level = logging.getLogger().level  # Celery would set it back to its own default
    app.Worker(loglevel=level, quiet=True, without_mingle=True, without_gossip=True, without_heartbeat=True).start()


def beat() -> None:
    app.Beat(quiet=True).run()


def _worker_with_beat() -> None:
    """Run beat on a thread, which saves a process's memory. Should it end, the worker sweeps by itself."""
    threading.Thread(target=Service(app, scheduler_cls=CalmScheduler).start, daemon=True).start()
    worker()


@contextmanager
def all_parts(host: str, port: int, tunnel_listener: socket.socket) -> Iterator[Callable[[], NoReturn]]:
    """Run web, tunnel, worker and beat. Yield a function that waits, and exits if one of them fails."""
    _use_one_heap()
    _load_before_forking()
    parts: dict[str, Callable[[], None]] = {"web": lambda: web(host, port), "worker": _worker_with_beat}
    parts = {"tunnel": lambda: tunnel(tunnel_listener)} | parts
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=_run_part, args=[part], name=name) for name, part in parts.items()]

    def watch() -> NoReturn:
        ended = wait([child.sentinel for child in children])
        sys.exit(f"The {next(child.name for child in children if child.sentinel in ended)} process has ended.")

    try:
        for child in children:
            child.start()
            tunnel_listener.close()  # the first child has it
        yield watch
    finally:
        started = [child for child in children if child.pid]
        for child in started:
            child.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        for child in started:
            child.join(max(0, deadline - time.monotonic()))
            child.kill()  # any step of the work may be cut short
            child.join()


def _run_part(part: Callable[[], None]) -> None:
    os.setpgid(0, 0)  # Ctrl-C is for the parent, which stops its parts in order
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _end_with_parent()
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())  # Celery's farewell; the logs go to stderr
    part()


def _end_with_parent() -> None:
    """Leave nothing behind when the parent is killed."""

    def watch(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=[parent], daemon=True).start()

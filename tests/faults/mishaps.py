"""The soak's faults. Each lasts as long as its `with` block. Those of a cluster strike both at once."""

from contextlib import ExitStack, contextmanager

import psycopg
from redis import Redis

from tests.faults.clusters import full_queue

TIME_COLUMNS = """
SELECT table_name, column_name FROM information_schema.columns
WHERE table_schema = 'public' AND udt_name = 'timestamptz'
"""


@contextmanager
def _between(begin, end, targets):
    for target in targets:
        begin(target)
    try:
        yield
    finally:
        for target in targets:
            end(target)


def _down(*daemons):
    return _between(lambda daemon: daemon.kill(), lambda daemon: daemon.start(), daemons)


def _paused(*daemons):
    return _between(lambda daemon: daemon.pause(), lambda daemon: daemon.resume(), daemons)


def _killed(stack, *parts):
    return _between(stack.kill, stack.launch, parts)


@contextmanager
def _all_of(faults):
    with ExitStack() as stack:
        for fault in faults:
            stack.enter_context(fault)
        yield


@contextmanager
def _flushed(stack):
    with Redis.from_url(stack.redis.url) as redis:
        redis.flushall()
    yield


@contextmanager
def _clock_set_back(stack):
    """Move every stored time an hour ahead, which is how a clock that was set back finds them."""
    with psycopg.connect(stack.postgres.url, autocommit=True) as database:
        # The workers notice it in `jobs_sweep`, and must not do so half-way.
        for table, column in sorted(database.execute(TIME_COLUMNS), key=lambda each: each[0] == "jobs_sweep"):
            with database.transaction():
                database.execute(f"LOCK {table} IN EXCLUSIVE MODE")  # row locks could deadlock with a worker's
                database.execute(f"UPDATE {table} SET {column} = {column} + interval '1 hour'")
    yield


def _first_host_down(stack):
    return _between(lambda proxy: proxy.go_down(), lambda proxy: proxy.restore(), stack.first_hosts)


def _wires(stack, fail):
    proxies = [*stack.first_hosts, *(lane.proxy for lane in stack.lanes)]
    return _between(fail, lambda proxy: (proxy.cut(), proxy.restore()), proxies)


# Several begin in this order and end in the reverse: a process is started only when its database is back.
MISHAPS = {
    "workers killed": lambda stack: _killed(stack, *(part for part in stack.parts if "worker" in part)),
    "gateway killed": lambda stack: _killed(stack, *stack.parts),
    "connection cut": lambda stack: _wires(stack, lambda proxy: proxy.cut()),
    "replies lost": lambda stack: _wires(stack, lambda proxy: proxy.stall(reply=0)),
    "site hangs": lambda stack: _wires(stack, lambda proxy: proxy.stall(request=0, reply=0)),
    "first host down": _first_host_down,
    "sshd down": lambda stack: _down(*(lane.cluster.daemon("sshd") for lane in stack.lanes)),
    "queue full": lambda stack: _all_of(full_queue(lane.cluster) for lane in stack.lanes),
    "scheduler hangs": lambda stack: _paused(*(lane.cluster.controller for lane in stack.lanes)),
    "disk full": lambda stack: _all_of(lane.disk_full() for lane in stack.lanes),
    "read-only": lambda stack: _all_of(lane.read_only() for lane in stack.lanes),
    "clock set back": _clock_set_back,
    "Redis flushed": _flushed,
    "Redis restarted": lambda stack: _down(stack.redis.daemon),
    "PostgreSQL hangs": lambda stack: _paused(stack.postgres.daemon),
    "PostgreSQL restarted": lambda stack: _down(stack.postgres.daemon),
}

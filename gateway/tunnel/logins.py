"""One SSH login into each job that is in use. All connections share it, and the scheduler is never asked."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import asyncssh

from core.errors import Problem, Unavailable
from gateway.tunnel.relay import start_relay
from jobs.codes import JobCode
from jobs.models import Job
from sites.job_folder.agent_code import session_command

IDLE_SECONDS = 5 * 60
WINDOW_BYTES = 1 << 20  # the most that a channel holds for a client that does not read
CHUNK_BYTES = 128 << 10
ANSWER_SECONDS = 20

Key = tuple[UUID, int | None]


@dataclass(eq=False)
class JobLogin:
    connection: asyncssh.SSHClientConnection
    session: str
    runtime_dir: str
    resources: AsyncExitStack = field(default_factory=AsyncExitStack)  # closed with the login
    _shared: dict[str, Any] = field(default_factory=dict)
    _making: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def start(self, code: str) -> asyncssh.SSHClientProcess[bytes]:
        """Start bash code in the job's folder and environment."""
        command = session_command(self.session, code)
        return await self.connection.create_process(command, encoding=None, window=WINDOW_BYTES)

    async def ask(self, code: str) -> bytes:
        """Run bash code, and return the last line of the little that it prints. A login file may print more."""
        async with asyncio.timeout(ANSWER_SECONDS), await self.start(code) as process:
            output = b""
            while len(output) < CHUNK_BYTES and (chunk := await process.stdout.read(CHUNK_BYTES)):
                output += chunk
        return output.strip().rpartition(b"\n")[2]

    async def shared(self, name: str, make: Callable[[], Awaitable[Any]]) -> Any:
        """Return what `make` returned when it first succeeded for this login."""
        async with self._making:
            if name not in self._shared:
                self._shared[name] = await make()
        return self._shared[name]


_logins: dict[Key, asyncio.Future[JobLogin]] = {}
_users: Counter[Key] = Counter()
_used_at: dict[Key, float] = {}
_keepers: set[asyncio.Task[None]] = set()


@asynccontextmanager
async def login_to(job: Job, task: int | None) -> AsyncIterator[JobLogin]:
    key = job.pk, task
    loop = asyncio.get_running_loop()
    if key not in _logins:
        _logins[key] = loop.create_future()
        _keepers.add(keeper := asyncio.create_task(_keep(job, key)))
        keeper.add_done_callback(_keepers.remove)
    _users[key] += 1
    try:
        yield await asyncio.shield(_logins[key])
    except (asyncssh.Error, TimeoutError, BrokenPipeError) as error:
        detail = "The connection to the job broke, as it does when the job ends."
        raise Unavailable(Problem(JobCode.SITE_UNAVAILABLE, detail, "Try again if the job still runs.")) from error
    finally:
        _users[key] -= 1
        if not _users[key]:
            del _users[key]
        if key in _logins:
            _used_at[key] = loop.time()


async def _keep(job: Job, key: Key) -> None:
    """Log in, and log out once the login has been idle."""
    loop = asyncio.get_running_loop()
    opened = _logins[key]
    try:
        login = await _log_in(job, key[1])
    except Exception as error:
        del _logins[key]
        _used_at.pop(key, None)
        opened.set_exception(error)
        opened.exception()  # or asyncio would log it where nobody waits any more
        return
    opened.set_result(login)
    _used_at[key] = loop.time()
    async with login.connection, login.resources:
        while not login.connection.is_closed() and (key in _users or loop.time() - _used_at[key] < IDLE_SECONDS):
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(login.connection.wait_closed()), IDLE_SECONDS)
        del _logins[key], _used_at[key]


async def _log_in(job: Job, task: int | None) -> JobLogin:
    host_key = asyncssh.generate_private_key("ssh-ed25519")
    client_key = asyncssh.generate_private_key("ssh-ed25519")
    keys = {"host_key": host_key.export_private_key().decode(), "client_key": client_key.export_public_key().decode()}
    relay, answer = await asyncio.wrap_future(start_relay(job, task, keys))
    try:
        connection = await asyncssh.connect(
            "job",
            sock=relay,
            username=job.account.unix_user,
            client_keys=[client_key],
            known_hosts=([host_key.convert_to_public()], [], []),
            config=None,
            agent_path=None,
            gss_host=None,
            x509_trusted_certs=None,
            kex_algs=["curve25519-sha256", "ecdh-sha2-nistp256"],
            encryption_algs=["aes128-gcm@openssh.com", "aes256-gcm@openssh.com"],
            compression_algs=["none"],
            login_timeout=ANSWER_SECONDS,
            keepalive_interval=15,
        )
    except BaseException:
        relay.close()
        raise
    return JobLogin(connection, answer.session, answer.runtime_dir)

"""In the job: an unprivileged sshd for one connection, whose sessions have the job's environment.

Keys and the environment, which may hold secrets, are in files without a name, so that no kill leaves them behind.
"""

import contextlib
import hmac
import json
import os
import select
import shlex
import shutil
import socket
import sys
import tempfile
import time
from pathlib import Path

from .processes import execute, supervise
from .relay import ANSWER_SECONDS, network_id

SFTP_FOLDERS = "/usr/lib/openssh:/usr/libexec/openssh:/usr/lib/ssh:/usr/libexec/ssh:/usr/libexec"
MOST_STRANGERS = 100  # connections that have not given the password

# Its argument is bash code in Base64, which no login shell can misread. Without one it serves a stock ssh client.
SESSION = """\
jg_own=$(declare -p TERM DISPLAY XAUTHORITY "${{!SSH_@}}" 2>/dev/null) jg_code=${{1:+$(base64 -d <<<"$1")}}
{{ {environment}
}} 2>/dev/null
eval "$jg_own"
cd "$PWD" || exit
jg_agent() {{ exec {agent} "$@"; }}
jg_sshd() {{ jg_agent sshd {sshd} "$0" "$@"; }}
[ -z "$jg_code" ] || {{ eval "$jg_code"; exit; }}
[ -z "$SSH_ORIGINAL_COMMAND" ] || exec "$BASH" --norc -c "$SSH_ORIGINAL_COMMAND"
exec "$BASH" -i
"""


def listen(arguments: "list[str]") -> int:
    """Answer a relay's request. Standard input is bash code that sets the job's environment."""
    request_file, job_pid, runtime_dir = arguments
    request = json.loads(Path(request_file).read_text())
    environment = os.fsdecode(sys.stdin.buffer.read())

    def answer(**fields: object) -> None:
        with Path(request_file).open("a") as file:
            file.write(json.dumps(fields) + "\n")

    sshd = _find("sshd", "/usr/sbin:/sbin")
    if not sshd:
        answer(error="The job's node lacks sshd, of OpenSSH's server package.")
        return 1
    sftp = _find("sftp-server", SFTP_FOLDERS)
    host_key = _unnamed_file(request["host_key"])
    settings = [sshd, sftp, host_key]
    agent = [sys.executable, "-I", "-S", sys.argv[0]]
    session = _unnamed_file(SESSION.format(environment=environment, agent=_quoted(agent), sshd=_quoted(settings)))
    command = _sshd_command(sshd, sftp, host_key, _unnamed_file(request["client_key"]))

    def serve() -> int:
        is_local = request["network"] == network_id()
        with socket.socket() as listener:
            listener.bind(("127.0.0.1" if is_local else "", 0))
            listener.listen()
            host = "127.0.0.1" if is_local else socket.gethostname()
            answer(host=host, port=listener.getsockname()[1], session=session, runtime_dir=runtime_dir, sftp=bool(sftp))
            connection = _accept(listener, request["password"].encode())
        if connection is None:
            return 1
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        os.dup2(connection.fileno(), 0)
        os.dup2(connection.fileno(), 1)
        return _run_sshd(command)

    return supervise(serve, int(job_pid), runtime_dir, wait_for_orphans=True)


def serve_standard_input(arguments: "list[str]") -> int:
    """Serve a stock ssh client, whose bytes the gateway passes on."""
    sshd, sftp, host_key, session, client_key = arguments
    command = _sshd_command(sshd, sftp, host_key, _unnamed_file(client_key))
    command += ["-o", f"ForceCommand=exec bash --norc {session}", "-o", "X11Forwarding=yes"]
    # sshd closes its files, so this process keeps the key open.
    return 1 if os.waitpid(os.fork() or _run_sshd(command), 0)[1] else 0


def _accept(listener: socket.socket, password: bytes) -> "socket.socket | None":
    """Return the connection that gives the password. Others on the network can neither take its place nor delay it."""
    deadline = time.monotonic() + ANSWER_SECONDS
    waiting: "list[socket.socket]" = []
    while time.monotonic() < deadline:
        for ready in select.select([listener, *waiting], [], [], 1)[0]:
            with contextlib.suppress(OSError, ValueError):
                if ready is listener:
                    waiting = [*waiting[-MOST_STRANGERS:], listener.accept()[0]]
                    continue
                waiting.remove(ready)
                if hmac.compare_digest(ready.recv(len(password)), password):
                    return ready
    return None


def _sshd_command(sshd: str, sftp: str, host_key: str, client_key: str) -> "list[str]":
    settings = {
        "HostKey": host_key,
        "AuthorizedKeysFile": client_key,
        "AuthenticationMethods": "publickey",
        "StrictModes": "no",
        "UsePAM": "no",
        "PrintMotd": "no",
        "PrintLastLog": "no",
        "MaxSessions": "1000",
        "ClientAliveInterval": "60",
        "Subsystem": f"sftp {sftp or '/bin/false'}",
    }
    return [sshd, "-i", "-q", "-f", "/dev/null", *(f"-o{name}={value}" for name, value in settings.items())]


def _run_sshd(command: "list[str]") -> int:
    # A module's OpenSSL would stop it.
    return execute(command, {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"})


def _find(program: str, folders: str) -> str:
    return shutil.which(program, path=f"{folders}:{os.environ.get('PATH', '')}") or ""


def _unnamed_file(text: str) -> str:
    """Return a path by which this Unix user can read the text, for as long as this process lives."""
    with tempfile.TemporaryFile() as file:
        file.write(os.fsencode(text))
        return f"/proc/{os.getpid()}/fd/{os.dup(file.fileno())}"


def _quoted(words: "list[str]") -> str:
    return " ".join(map(shlex.quote, words))

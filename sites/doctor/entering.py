"""Checking what it takes to enter a job: Python and an sshd on the node, and a way there from the login host."""

import json
import shlex
from collections.abc import Iterator
from contextlib import closing

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from sites.doctor.findings import Finding, failed, passed, warning
from sites.doctor.session import Session
from sites.job_folder.agent_code import relay_script
from sites.ssh.framing import DEADLINE_SECONDS
from sites.ssh.streams import Stream

CHECK = "interactive"
DONE_FILE = "entered"
# For the end of the doctor's job, which must run until it has been entered.
AWAIT_ENTRY = f"for _ in {{1..300}}; do ls | grep -qx {DONE_FILE} && break; sleep 0.2; done\n"


def enter_job(session: Session, user: str, folder: str) -> Iterator[Finding]:
    """Ask a running job for an sshd, as the tunnel does, and read its greeting."""
    key = Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).decode()
    with session.connections[user].channel() as channel, closing(Stream(channel, DEADLINE_SECONDS)) as stream:
        stream.start(relay_script(folder, None))
        stream.send(json.dumps({"host_key": key, "client_key": ""}).encode() + b"\n")
        answer = json.loads(stream.read_until(b"\n"))
        greeting = b"" if "error" in answer else stream.read_exactly(4)
    session.ask(user, f"echo >{shlex.quote(folder)}/{DONE_FILE}")
    if "error" in answer:
        fix = "Nodes need python3 and sshd, which need not run. The login host needs python3, and a way to their ports."
        yield failed(CHECK, answer["error"], fix)
    elif greeting != b"SSH-":
        yield failed(CHECK, "The node's sshd does not start in a job.", f"Try `sshd -i -f /dev/null` there as {user}.")
    elif not answer["sftp"]:
        yield warning(CHECK, "The node lacks sftp-server, so scp and sftp cannot reach a job.", "Install it there.")
    else:
        yield passed(CHECK, "The job starts an sshd on request, and the login host reaches it.")

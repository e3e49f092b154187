"""`AuthenticationMethods publickey,keyboard-interactive`. The sandbox's sshd has no PAM, so paramiko is the server."""

import socket
import threading
from contextlib import contextmanager, suppress

import paramiko
import pytest
from paramiko.common import AUTH_PARTIALLY_SUCCESSFUL, AUTH_SUCCESSFUL

from sites.ssh.errors import LoginRefused
from sites.ssh.login import Login, connect


class Server(paramiko.ServerInterface):
    def __init__(self, questions):
        self.questions, self.answers = questions, []

    def get_allowed_auths(self, username):
        return "keyboard-interactive"

    def check_auth_publickey(self, username, key):
        return AUTH_PARTIALLY_SUCCESSFUL

    def check_auth_interactive(self, username, submethods):
        return paramiko.InteractiveQuery("", "", *self.questions)

    def check_auth_interactive_response(self, responses):
        self.answers.append(responses)
        return AUTH_SUCCESSFUL


@contextmanager
def login_to(server, folder):
    key = paramiko.ECDSAKey.generate()
    key.write_private_key_file(folder / "key")

    def serve():
        transport = paramiko.Transport(listener.accept()[0])
        transport.add_server_key(key)
        with suppress(EOFError):
            transport.start_server(server=server)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        (folder / "hosts").write_text(f"[127.0.0.1]:{port} {key.get_name()} {key.get_base64()}\n")
        threading.Thread(target=serve, daemon=True).start()
        yield Login(("127.0.0.1",), port, "svc", str(folder / "key"), str(folder / "hosts"))


def test_an_exempt_account_passes_the_round_without_questions(tmp_path):
    with login_to(Server([]), tmp_path) as login, connect(login) as transport:
        assert transport.is_authenticated()


def test_a_question_gets_no_answer(tmp_path):
    with login_to(server := Server(["Code: "]), tmp_path) as login, pytest.raises(LoginRefused, match="second factor"):
        connect(login)
    assert server.answers == []

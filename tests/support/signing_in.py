"""A real mail server, a real identity provider, and what a person does with them."""

import asyncio
import base64
import email
import email.policy
import hmac
import re
import threading
import time
from contextlib import contextmanager

import requests
from aiosmtpd.controller import Controller

from sites.sandbox.ports import Ports

PASSWORD = "correct horse battery"


class MailServer(list):
    """What it has received. It can be stopped, and started again on the same port."""

    def __init__(self, folder):
        self._ports = Ports(folder / "smtp.json")
        self.port = self._ports.of("smtp")
        self.answers = []  # to the next messages, in place of taking them
        self.stalls_on = None  # a subject: such messages get no answer until this is changed
        self.has_stalled = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._ports.release()

    def start(self):
        self._server = Controller(self, "127.0.0.1", self.port, server_hostname="localhost", ready_timeout=60)
        self._server.start()

    def stop(self):
        self._server.stop(no_assert=True)

    async def handle_DATA(self, server, session, envelope):
        if self.answers:
            return self.answers.pop(0)
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        while mail["Subject"] == self.stalls_on:
            self.has_stalled.set()
            await asyncio.sleep(0.05)
        self.append(mail)
        self[-1].recipients = envelope.rcpt_tos
        return "250 OK"

    def codes_for(self, address):
        bodies = "".join(mail.get_content() for mail in self if mail.recipients == [address])
        return re.findall(r"\b[A-Z]{4}-[A-Z]{4}\b", bodies)


@contextmanager
def identity_provider():
    """Yield its address. It takes any client and secret."""
    from oidc_provider_mock import run_server_in_thread  # Flask takes a while to load

    with run_server_in_thread(require_nonce=True) as server:
        yield f"http://localhost:{server.server_port}"


def tell_provider(issuer, subject, **claims):
    requests.put(f"{issuer}/users/{subject}", json=claims, timeout=30).raise_for_status()


def app_code(key, steps_ahead=0):
    """RFC 6238 written out, so that the gateway's library is not checked against itself."""
    step = int(time.time()) // 30 + steps_ahead
    digest = hmac.digest(base64.b32decode(key.replace(" ", "")), step.to_bytes(8), "sha1")
    start = digest[-1] & 15
    return f"{int.from_bytes(digest[start : start + 4]) % 2**31 % 10**6:06}"


def signed_in_as(client):
    return client.get("/api/v1/me").json().get("email")

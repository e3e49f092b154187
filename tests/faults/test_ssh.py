"""The kept connection against a real sshd with its stock limits."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

import pytest
from django.utils import timezone
from paramiko import ChannelException
from paramiko.packet import Packetizer

from accounts.models import Lease
from sites import connections
from sites.models import Site
from sites.ssh import shell
from sites.ssh.connection import MAX_CHANNELS, Connection
from sites.ssh.errors import NoAnswer, NotSent
from sites.ssh.login import Login
from sites.ssh.pool import command_connections, stream_connections
from tests.faults.lanes import at_once
from tests.support.clusters import ask
from tests.support.waiting import eventually


@pytest.fixture
def login(slurm):
    return Login((slurm.host,), slurm.port, slurm.user, str(slurm.key), str(slurm.known_hosts))


@pytest.fixture
def connection(login):
    with closing(Connection(login)) as connection:
        yield connection


def say(connection, code):
    return connection.run({"step": code})["step"].text


def test_one_connection_without_delay_and_one_login_shell_serve_many_commands(slurm, connection):
    ask(slurm, "echo 'echo >>logins' >>.profile")
    assert len({say(connection, "echo $SSH_CONNECTION") for _ in range(5)}) == 1
    assert connection.open().sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
    assert (slurm.home / "logins").read_text() == "\n"


def test_commands_are_those_of_the_login_shell_in_its_order(slurm, connection):
    assert say(connection, "command -v squeue mkdir") == ask(slurm, "command -v squeue mkdir")


def test_more_commands_at_once_than_sshd_has_sessions_each_run_once(slurm, connection):
    at_once(*((say, connection, f"echo {number} >>crowd") for number in range(30)))
    assert sorted(map(int, (slurm.home / "crowd").read_text().split())) == list(range(30))


def test_a_refused_session_is_asked_for_again_and_the_connection_kept(slurm, connection):
    transport, log = connection.open(), slurm.daemon("sshd").log

    def session():
        with suppress(ChannelException):  # sshd may still count the one that read the login's variables
            return transport.open_session()

    taken = [eventually(session) for _ in range(10)]
    refusals = log.read_text().count("no more sessions")
    with ThreadPoolExecutor(4) as threads:
        answers = [threads.submit(say, connection, "echo ran") for _ in range(4)]
        eventually(lambda: log.read_text().count("no more sessions") >= refusals + 8)
        for channel in taken:
            channel.close()
    assert [answer.result() for answer in answers] == ["ran\n"] * 4
    assert connection.open() is transport


def test_commands_that_end_when_paramiko_would_renew_its_keys_are_answered(connection, monkeypatch):
    monkeypatch.setattr(Packetizer, "REKEY_BYTES", 20_000)
    transport = connection.open()
    for _ in range(20):
        assert len(say(connection, "head -c 30000 /dev/zero")) == 30_000
    assert connection.open() is transport


def test_a_connection_dropped_in_a_burst_has_run_nothing(slurm, login):
    answered = []
    with ExitStack() as idle, pytest.raises(NotSent):  # noqa: PT012 (sshd drops them at random)
        for _ in range(40):
            idle.enter_context(socket.create_connection((slurm.host, slurm.port)))
        for _ in range(40):
            with closing(Connection(login)) as connection:
                answered.append(say(connection, "echo x | tee -a burst"))
    assert ask(slurm, "touch burst; cat burst") == "".join(answered)
    eventually(lambda: len(slurm.daemon("sshd").pids()) == 1)  # or it would drop the next test's, too


def test_large_output_on_both_streams_comes_back(connection):
    assert len(say(connection, "head -c 5000000 /dev/zero >&2; head -c 5000000 /dev/zero")) == 10_000_000


def test_a_kept_shell_passes_nothing_on_and_is_replaced_if_it_dies(slurm, connection):
    first = say(connection, "x=1; cd /; umask 0; cat; echo $$")
    assert say(connection, 'echo "$x$PWD"; echo $$') == f"{slurm.home}\n{first}"
    with pytest.raises(NoAnswer):
        say(connection, "exit 0")
    assert say(connection, "echo $$") not in ("", first)


def test_a_command_has_a_deadline_and_an_output_cap(connection, monkeypatch):
    short = replace(connection.login, deadline_seconds=1)
    for limit, code in [((connection, "login", short), "sleep 600"), ((shell, "MAX_OUTPUT_BYTES", 1 << 20), "yes")]:
        connection.open()
        with monkeypatch.context() as patch, pytest.raises(NoAnswer):  # noqa: PT012
            patch.setattr(*limit)
            say(connection, code)
        assert say(connection, "echo again") == "again\n"


@pytest.fixture
def site(transactional_db, site, slurm):
    """The cluster's one Unix user is this site's pool."""
    reach = {"port": slurm.port, "key_file": str(slurm.key), "known_hosts_file": str(slurm.known_hosts)}
    Site.objects.update(pool=[slurm.user], **reach)
    yield Site.objects.get()
    for kept in (command_connections, stream_connections):
        kept.close({None, *kept.connected_leases()})


def as_pool(site, code, **options):
    return connections.run(site, site.pool[0], {"step": code}, **options)["step"].text


def until_told(name):
    return f"touch {name}.began; for _ in {{1..600}}; do [ -e {name}.go ] || sleep 0.2; done; echo {name}"


def test_a_command_that_is_too_slow_breaks_no_other_and_pauses_no_login(slurm, site, monkeypatch):
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(as_pool, site, until_told("other"))
        eventually((slurm.home / "other.began").exists)
        with monkeypatch.context() as patch, pytest.raises(NoAnswer):  # noqa: PT012
            kept = command_connections(site.name, site.login(slurm.user), None)
            patch.setattr(kept, "login", replace(kept.login, deadline_seconds=1))
            as_pool(site, until_told("other"))
        (slurm.home / "other.go").touch()
        assert other.result() == "other\n"
    assert not site.login_statuses.filter(failures__gt=0)
    assert as_pool(site, "echo next") == "next\n"


def test_an_urgent_command_does_not_wait_for_slow_ones(slurm, site):
    with ThreadPoolExecutor(MAX_CHANNELS) as threads:
        slow = [threads.submit(as_pool, site, f"echo >>held; {until_told('slow')}") for _ in range(MAX_CHANNELS)]
        eventually(lambda: (slurm.home / "slow.began").exists() and (slurm.home / "held").stat().st_size == len(slow))
        as_pool(site, "touch slow.go", urgent=True)
    assert {answer.result() for answer in slow} == {"slow\n"}


def test_an_idle_connection_is_closed(connection, monkeypatch):
    monkeypatch.setattr("sites.ssh.lifetime.IDLE_SECONDS", 1)
    transport = connection.open()
    eventually(lambda: not transport.is_active())
    assert say(connection, "echo again") == "again\n"


def test_an_old_connection_is_replaced_and_closed_once_its_transfer_has_ended(slurm, site, monkeypatch):
    with connections.stream(site, slurm.user, "cat") as transfer:
        old = transfer._channel.get_transport()
        assert as_pool(site, "echo $AGE") == "\n"
        ask(slurm, "echo 'export AGE=new' >>.profile")
        monkeypatch.setattr("sites.ssh.lifetime.GREATEST_AGE_SECONDS", 0)
        assert as_pool(site, "echo $AGE") == "new\n"
        with connections.channel(site, slurm.user) as channel:
            assert channel.get_transport() is not old
        transfer.send(b"goes on\n")
        assert transfer.read_until(b"\n") == b"goes on"
    eventually(lambda: not old.is_active())


def test_a_lease_takes_its_connections_and_exports_with_it(slurm, site, account):
    """Only the database changes, as when another process ends the lease."""
    Lease.objects.create(site=site, unix_user=slurm.user, account=account)
    ask(slurm, "echo 'export LEFT=behind' >>.profile")
    assert as_pool(site, "echo $LEFT") == "behind\n"
    with connections.channel(site, slurm.user) as old:
        ask(slurm, "sed -i /LEFT/d .profile")
        Lease.objects.update(released_at=timezone.now())
        Lease.objects.create(site=site, unix_user=slurm.user, account=account)
        assert as_pool(site, "echo $LEFT") == "\n"
        with connections.channel(site, slurm.user) as new:
            eventually(lambda: not old.get_transport().is_active())
            assert new.get_transport().is_active()
        Lease.objects.filter(released_at=None).update(released_at=timezone.now())
        eventually(lambda: not new.get_transport().is_active())

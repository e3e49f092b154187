"""Jump hosts, several login hosts, certificates and passphrases, each on a real sshd."""

import os
import time
from base64 import b64decode
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import paramiko
import pytest
from cryptography.hazmat.primitives import serialization as ssh
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from core.errors import Refusal
from sites.doctor import access, basics
from sites.models import Site
from sites.ssh.connection import Connection
from sites.ssh.errors import HostKeyRefused, LoginRefused, Misconfigured, NotSent
from sites.ssh.host_keys import trust_in
from sites.ssh.login import Login, connect
from tests.support.clusters import cluster_for
from tests.support.connecting import add_site, details, findings, flags_of, site_command, stored_site
from tests.support.waiting import eventually

PROFILE = 'format = 1\nname = "lab"\nscheduler = "slurm"\nqueues.all.nodes = [{ count = 1 }]'
AUTHORITY, STRANGER = Ed25519PrivateKey.generate(), Ed25519PrivateKey.generate()
KINDS = {
    "ed25519": Ed25519PrivateKey.generate(),
    "ecdsa": ec.generate_private_key(ec.SECP256R1()),
    "rsa": rsa.generate_private_key(65537, 2048),
}


def public(key):
    return key.public_key().public_bytes(ssh.Encoding.OpenSSH, ssh.PublicFormat.OpenSSH).decode()


def write_key(file, key, passphrase=None):
    lock = passphrase and ssh.PrivateFormat.OpenSSH.encryption_builder().kdf_rounds(1).build(passphrase)
    file.write_bytes(key.private_bytes(ssh.Encoding.PEM, ssh.PrivateFormat.OpenSSH, lock or ssh.NoEncryption()))
    file.chmod(0o600)
    return str(file)


def certify(file, key, name, kind="USER", *, signer=AUTHORITY, seconds=3600):
    builder = ssh.SSHCertificateBuilder().public_key(key.public_key()).type(ssh.SSHCertificateType[kind])
    builder = builder.valid_principals([name.encode()]).valid_after(0).valid_before(int(time.time()) + seconds)
    Path(f"{file}-cert.pub").write_bytes(builder.sign(signer).public_bytes())
    return f"{file}-cert.pub"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_for(tmp_path_factory.mktemp("ssh"), PROFILE) as cluster:
        yield cluster


def host_key(cluster):
    return cluster.known_hosts.read_text().split(maxsplit=1)[1].splitlines()[0]


def start(cluster, name, *lines):
    """A further sshd, whose key is pinned."""
    port = cluster.start_sshd(name, *lines)
    with cluster.known_hosts.open("a") as file:
        file.write(f"[127.0.0.?]:{port} {host_key(cluster)}\n")
    return port


@pytest.fixture
def login(cluster):
    return Login((cluster.host,), cluster.port, cluster.user, str(cluster.key), str(cluster.known_hosts))


@pytest.fixture(scope="module")
def strict(cluster):
    """The port of an sshd on two addresses. It takes the keys of KINDS only with a certificate."""
    (cluster.folder / "authority").write_text(public(AUTHORITY))
    return start(cluster, "strict", "ListenAddress 127.0.0.2", f"TrustedUserCAKeys {cluster.folder}/authority")


@pytest.fixture(scope="module")
def jump(cluster, strict):
    """The port of an sshd that has a key of its own for its users, runs nothing, and forwards to 127.0.0.2 only."""
    (cluster.folder / "jumpers").write_text("".join(f"{public(key)}\n" for key in KINDS.values()))
    lines = [f"AuthorizedKeysFile {cluster.folder}/jumpers", "PermitOpen 127.0.0.2:*", "MaxSessions 0"]
    return start(cluster, "jump", "ListenAddress 127.0.0.2", *lines)


@pytest.fixture
def jumping(login, strict, jump, tmp_path):
    hop = replace(login, port=jump, key_file=write_key(tmp_path / "jump", KINDS["ed25519"]))
    return replace(login, hosts=("127.0.0.2",), port=strict, jump=hop)


def address(login):
    with closing(Connection(login)) as connection:
        return connection.run({"where": "echo $SSH_CONNECTION"})["where"].text.split()[2]


def logins_on(cluster, name):
    return cluster.daemon(f"sshd:{name}").log.read_text().count("Accepted publickey")


def test_a_site_behind_two_jump_hosts(db, cluster, jumping, tmp_path):
    before = logins_on(cluster, "jump")
    hops = f"127.0.0.1:{jumping.jump.port},{cluster.user}@127.0.0.2:{jumping.jump.port}"
    flags = ["--host", "127.0.0.2", "--port", jumping.port, "--jump", hops, "--jump-key", jumping.jump.key_file]
    site = add_site(cluster, tmp_path, PROFILE, *flags)
    assert logins_on(cluster, "jump") == before + 2
    with closing(Connection(site.login(site.user))) as connection:
        assert len(connection.run({"much": "head -c 5000000 /dev/zero"})["much"].data) == 5_000_000
    eventually(lambda: len(cluster.daemon("sshd:jump").pids()) == 1)

    assert site_command("update", "lab", "--jump", "", "--jump-key", "").exit_code == 0
    assert Site.objects.get().login(site.user).jump is None


def test_a_connection_comes_back_after_its_jump_host(cluster, jumping):
    with closing(Connection(jumping)) as connection:
        connection.open()
        cluster.daemon("sshd:jump").kill()
        eventually(lambda: not connection.is_open)
        cluster.daemon("sshd:jump").start()
        assert connection.run({"step": "echo back"})["step"].text == "back\n"


def test_the_jump_hosts_connection_ends_when_the_login_host_hangs_up(cluster, jumping):
    with connect(jumping):
        cluster.daemon("sshd:strict").kill()
        cluster.daemon("sshd:strict").start()
        eventually(lambda: len(cluster.daemon("sshd:jump").pids()) == 1)


def test_a_failure_on_the_way_names_its_place(cluster, jumping, login):
    with pytest.raises(LoginRefused, match=r"through the jump host 127.0.0.1: 127.0.0.1 refused the key"):
        connect(replace(jumping, jump=replace(jumping.jump, key_file=login.key_file)))
    with pytest.raises(Misconfigured, match=r"does not forward to 127.0.0.1"):
        connect(replace(jumping, hosts=("127.0.0.1",)))
    with pytest.raises(NotSent, match=r"Cannot reach 127.0.0.2 on port \d+ from the jump host"):
        connect(replace(jumping, port=cluster.port))
    assert address(replace(jumping, hosts=("127.0.0.1", "127.0.0.2"))) == "127.0.0.2"
    eventually(lambda: len(cluster.daemon("sshd:jump").pids()) == 1)


@pytest.mark.parametrize("hop", ["host:0", "host:70000", "a@", "-oProxyCommand=x", "ssh://host", "[1:2]", "::1"])
def test_a_jump_host_of_another_form_is_refused(db, cluster, hop):
    with pytest.raises(Refusal, match="is not a jump host"):
        site_command("discover", *flags_of(cluster), f"--jump={hop}")


def test_login_hosts_are_tried_in_order_and_the_doctor_tries_each(db, cluster, login, strict):
    hosts = ["127.0.0.3", "127.0.0.2", "127.0.0.1"]
    assert address(replace(login, hosts=tuple(hosts), port=strict)) == "127.0.0.2"
    site = stored_site(cluster, hosts=hosts, port=strict)
    assert "Cannot reach 127.0.0.3" in details(findings(site), "warning")
    assert "127.0.0.2, 127.0.0.1 share it" in details(findings(site, basics.workspace), "ok")

    done = site_command("doctor", stored_site(cluster, hosts=hosts[:1], port=strict).name)
    assert done.exit_code == 1
    assert "FAILED   login host       Cannot reach 127.0.0.3" in done.stdout


def test_the_doctor_finds_login_hosts_with_homes_of_their_own(db, cluster):
    match = cluster.folder / "elsewhere"
    match.write_text(
        f'Match LocalAddress 127.0.0.2\nForceCommand HOME={cluster.folder} sh -c "$SSH_ORIGINAL_COMMAND"\n'
    )
    port = start(cluster, "apart", "ListenAddress 127.0.0.2", f"Include {match}")
    site = stored_site(cluster, hosts=["127.0.0.1", "127.0.0.2"], port=port)
    assert "127.0.0.2 does not see what 127.0.0.1 wrote" in details(findings(site, basics.workspace))


@pytest.mark.parametrize("kind", KINDS)
def test_a_users_certificate_with_a_passphrase(login, strict, tmp_path, kind):
    (tmp_path / "passphrase").write_text("open sesame\r\n")
    key_file = write_key(tmp_path / "key", KINDS[kind], b"open sesame")
    login = replace(login, port=strict, key_file=key_file, passphrase_file=str(tmp_path / "passphrase"))
    with pytest.raises(LoginRefused, match="authorized_keys"):
        connect(login)
    certify(key_file, KINDS[kind], login.user)
    with connect(login) as transport:
        assert transport.is_authenticated()


def test_a_certificate_for_another_account_and_an_expired_one(db, cluster, login, strict, tmp_path):
    login = replace(login, port=strict, key_file=write_key(tmp_path / "key", KINDS["ed25519"]))
    certify(login.key_file, KINDS["ed25519"], "someone")
    with pytest.raises(LoginRefused, match="certificate is for someone"):
        connect(login)
    site = stored_site(cluster, port=strict, key_file=login.key_file)
    certify(login.key_file, KINDS["ed25519"], login.user, seconds=-60)
    assert "key-cert.pub expired on" in details(findings(site))
    certify(login.key_file, KINDS["ed25519"], login.user)
    assert "is valid until" in details(findings(site, access.keys), "ok")


def test_the_passphrase_stays_in_its_file(db, cluster, tmp_path):
    key = write_key(tmp_path / "key", ssh.load_ssh_private_key(cluster.key.read_bytes(), None), b"open sesame")
    file = tmp_path / "passphrase"
    with pytest.raises(Refusal, match="has a passphrase"):
        add_site(cluster, tmp_path, PROFILE, "--key", key)
    for wrong in ("", "open barley"):
        file.write_text(wrong)
        with pytest.raises(Refusal, match="does not open the key"):
            add_site(cluster, tmp_path, PROFILE, "--key", key, "--passphrase-file", file)
    mistaken = site_command("discover", *flags_of(cluster), "--passphrase-file", "open sesame")
    assert (mistaken.exit_code, "sesame" in mistaken.output) == (2, False)

    file.write_text("open sesame\n")
    add_site(cluster, tmp_path, PROFILE, "--key", key, "--passphrase-file", file)
    assert "sesame" not in str(Site.objects.values().get())


@pytest.fixture(scope="module")
def certified(cluster):
    """Start an sshd whose host key has a certificate."""

    def start_with(name, key, host="127.0.0.1", **options):
        file = cluster.folder / f"host-{name}"
        write_key(file, key)
        owner = (cluster.folder / "etc/ssh_host_key").stat()
        os.chown(file, owner.st_uid, owner.st_gid)
        certificate = certify(file, key, host, "HOST", **options)
        return cluster.start_sshd(name, f"HostKey {file}", f"HostCertificate {certificate}")

    return start_with


def trusting(login, port, folder, *lines):
    (folder / "known_hosts").write_text("".join(f"{line}\n" for line in lines))
    return replace(login, port=port, known_hosts_file=str(folder / "known_hosts"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_host_certificate_is_trusted_by_its_authoritys_line_alone(login, certified, tmp_path, kind):
    port, line = certified(kind, KINDS[kind], signer=KINDS[kind]), f"@cert-authority 127.0.0.* {public(KINDS[kind])}"
    with connect(trusting(login, port, tmp_path, "# ours", line)) as transport:
        assert transport.host_key_type.endswith("-cert-v01@openssh.com")
    for lines, fault in {
        (f"@cert-authority 127.0.0.* {public(STRANGER)}",): "not signed by an authority",
        (f"@cert-authority 127.0.0.*,!127.0.0.1 {public(KINDS[kind])}",): "is unknown",
        (line, f"@revoked * {public(KINDS[kind])}"): "is revoked",
    }.items():
        with pytest.raises(HostKeyRefused, match=fault):
            connect(trusting(login, port, tmp_path, *lines))


@pytest.mark.parametrize(
    ("fault", "options"), [("does not name", {"host": "other.example.edu"}), ("has expired", {"seconds": -60})]
)
def test_a_host_certificate_that_does_not_hold(login, certified, tmp_path, fault, options):
    port = certified(fault.split()[0], KINDS["ed25519"], **options)
    with pytest.raises(HostKeyRefused, match=fault):
        connect(trusting(login, port, tmp_path, f"@cert-authority * {public(AUTHORITY)}"))


def test_a_host_certificate_that_sshd_would_not_even_load(tmp_path):
    def shown(kind, change=lambda blob: blob):
        text = Path(certify(tmp_path / "key", KINDS["ed25519"], "login1", kind)).read_text()
        return paramiko.Ed25519Key(data=change(b64decode(text.split()[1])))

    (tmp_path / "hosts").write_text(f"@cert-authority login? {public(AUTHORITY)}")
    trust_in("login1", 22, str(tmp_path / "hosts")).require(shown("HOST"))
    with pytest.raises(HostKeyRefused, match="is a user's certificate"):
        trust_in("login1", 22, str(tmp_path / "hosts")).require(shown("USER"))
    with pytest.raises(HostKeyRefused, match="has no valid signature"):
        trust_in("login2", 22, str(tmp_path / "hosts")).require(
            shown("HOST", lambda blob: blob.replace(b"login1", b"login2"))
        )


def test_an_old_and_a_new_host_key_may_both_be_pinned_and_hashed(db, cluster, login, tmp_path):
    name = paramiko.HostKeys.hash_host(f"[127.0.0.1]:{cluster.port}")
    old, new = f"{name} {public(STRANGER)}", f"{name} {host_key(cluster)}"
    site = stored_site(cluster, known_hosts_file=trusting(login, cluster.port, tmp_path, old).known_hosts_file)
    assert "host key: The host key of 127.0.0.1 has changed" in details(findings(site))
    trusting(login, cluster.port, tmp_path, old, new)
    assert not details(findings(site))

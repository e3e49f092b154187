"""Checks of the way in: host keys, logins, and who else could get in."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

import paramiko

from sites.doctor.findings import Finding, Outcome, failed, passed, warning
from sites.doctor.session import Session
from sites.same_host import overlaps
from sites.ssh.connection import Connection
from sites.ssh.errors import HostKeyRefused, LoginRefused, Misconfigured, SshError
from sites.ssh.keys import certificate_of, private_key
from sites.unix_logins import failed_logins, full_names

MAX_REFUSALS = 2  # fail2ban's default is a ban after 5
FAR_FUTURE = 2**33
USUAL_FILES = ".ssh/authorized_keys .ssh/authorized_keys2"
# `sshd -T` needs root. The listener is an ancestor of this shell, and its command line names any other file.
_READ_SSHD_CONFIG = r"""
file=/etc/ssh/sshd_config pid=$PPID
while ((pid > 1)); do
    [[ $(tr '\0' ' ' </proc/$pid/cmdline) =~ sshd.*\ -f\ ?([^ ]+) ]] && file=${BASH_REMATCH[1]} && break
    pid=$(sed -n 's/^PPid:\s*//p' /proc/$pid/status)
done 2>/dev/null
[ -r "$file" ] && while read -r key value; do
    if [ "${key,,}" = include ]; then (cd /etc/ssh; cat $value); else echo "$key $value"; fi
done <"$file" 2>/dev/null"""
# A file can be changed by whoever may write to it, or may replace it or a folder above it.
_IS_OPEN = """
jg_is_open() {
    local path=$(realpath -m "$1") child=
    [ ! -w "$path" ] || return 0
    while [ "$path" ]; do
        [ ! -O "$path" ] || return 0
        child=$path path=${path%/*}
        [ ! -w "$path/" ] || { [ -k "$path/" ] && [ -e "$child" ]; } || return 0
    done
    return 1
}"""


def hosts(session: Session) -> Iterator[Finding]:
    site = session.site
    down = []
    for host in site.hosts:
        connection = Connection(replace(site.login(site.user), hosts=(host,)))
        try:
            connection.open()
        except HostKeyRefused as error:
            fix = f"Once the site has confirmed the key, put its line from ssh-keyscan into {site.known_hosts_file}."
            yield failed("host key", error.details, fix)
        except Misconfigured as error:
            yield _no_login(session, site.user, error)
            if isinstance(error, LoginRefused):
                break
        except SshError as error:
            down.append(error.details)
        else:
            yield passed("host key", f"{host} shows a key that {site.known_hosts_file} trusts.")
            yield passed("login", f"{site.user} gets in on {host}.")
            session.hosts.append(host)
            if session.connections.setdefault(site.user, connection) is not connection:
                connection.close()
    for detail in down:
        fix = f"Check the host, the network, and --host, --port and --jump of `jobgate site update {site.name}`."
        yield (warning if session.hosts else failed)("login host", detail, fix)


def pool(session: Session) -> Iterator[Finding]:
    failures = 0
    for user in session.site.pool:
        if failures == MAX_REFUSALS:
            yield Finding(
                Outcome.SKIPPED, "login", f"{user} and the rest of the pool: more failures could bring a ban."
            )
            break
        connection = Connection(replace(session.site.login(user), hosts=(session.hosts[0],)))
        try:
            connection.open()
        except SshError as error:
            failures += 1
            yield _no_login(session, user, error)
        else:
            session.connections[user] = connection
    if session.site.pool and session.runners:
        yield passed("login", f"{len(session.runners)} of the pool's {len(session.site.pool)} accounts get in.")


def personal_users(session: Session) -> Iterator[Finding]:
    """Look all of people's own Unix accounts up, and try those that were refused. Thousands of logins take too long."""
    site = session.site
    accounts = site.account_set.filter(is_personal=True).exclude(state="closed")
    if not (users := set(accounts.values_list("unix_user", flat=True))):
        return
    run = session.connections[site.user].run
    doubtful = users - full_names(run, users).keys() | {status.user for status in site.failing_personal_logins()}
    failures = failed_logins(site, run, doubtful)
    for user, detail in sorted(failures.items()):
        fix = f"Let {user} take the gateway's key, or correct the account that runs as {user} in the admin."
        yield failed("personal login", detail, fix)
    if not failures:
        yield passed("personal login", f"All {len(users)} personal Unix accounts exist, and none refuses the key.")


def other_sites(session: Session) -> Iterator[Finding]:
    for overlap in sorted(overlaps(session.site)):
        fix = "Give each site a --pool of its own, and close one of any two accounts that share a Unix user."
        yield failed("other sites", str(overlap), fix)


def _no_login(session: Session, user: str, error: SshError) -> Finding:
    fix = f"Mend that until `ssh -i {session.site.login(user).key_file} -l {user}` gets in without a question."
    return failed(
        "login", error.details, f"{fix} `jobgate site update {session.site.name}` then ends the gateway's pause."
    )


def keys(session: Session) -> Iterator[Finding]:
    site = session.site
    for file in dict.fromkeys(filter(None, [site.control_key_file, site.key_file, site.jump_key_file])):
        certificate = certificate_of(private_key(file, site.passphrase_file))
        if certificate and certificate.valid_before < FAR_FUTURE:
            end = datetime.fromtimestamp(certificate.valid_before, UTC)
            yield passed("keys", f"The certificate of {file} is valid until {end:%F %R} UTC.")
    if not site.pool:
        outcome = "projects can reach each other's files" if site.shared_user else "a second project has to wait"
        detail = f"There is no pool: jobs run as {site.user}, and {outcome}."
        yield warning("keys", detail, f"Get service accounts, and run `jobgate site update {site.name} --pool A,B`.")
        return
    pools_key = _key_of(session, site.pool[0])
    if _key_of(session, site.user) == pools_key:
        fix = f"Give it a key of its own, and run `jobgate site update {site.name} --control-key FILE`."
        yield warning("keys", f"The control account {site.user} shares its key with the pool.", fix)
    elif holding := _key_files(session, site.user, pools_key)[1]:
        detail = f"The control account {site.user} has a key of its own, but {holding[0]} lets the pool's key in too."
        yield warning("keys", detail, "Remove that line, or give the control account a file of its own.")
    else:
        yield passed("keys", f"The control account {site.user} has a key of its own.")


def authorized_keys(session: Session) -> Iterator[Finding]:
    exposed = {}
    for user in dict.fromkeys([session.runner, *session.runners]):
        files = shlex.join(_key_files(session, user, _key_of(session, user))[0])
        if found := session.ask(
            user, f'for file in {files}; do ! jg_is_open "$file" || echo "$file"; done', _IS_OPEN
        ).text:
            exposed[user] = found.splitlines()[0]
    if not exposed:
        yield passed("authorized_keys", "No job can change the keys that its service account accepts.")
        return
    user, file = next(iter(exposed.items()))
    detail = f"A job of {', '.join(exposed)} could add a key to its own account, and so log in without the gateway"
    fix = "In sshd_config, give these accounts `AuthorizedKeysFile /etc/ssh/keys/%u`, in files that root owns."
    if session.ask(user, _READ_SSHD_CONFIG).status == 0:
        yield warning("authorized_keys", f"{detail}: it can write {file}.", fix)
    else:
        yield warning("authorized_keys", f"{detail}, if sshd reads {file}. Its settings cannot be read.", fix)


def _key_of(session: Session, user: str) -> paramiko.PKey:
    return private_key(session.site.login(user).key_file, session.site.passphrase_file)


def _key_files(session: Session, user: str, key: paramiko.PKey) -> tuple[list[str], list[str]]:
    """Return the files that sshd reads for the user, and those of them that hold the key.

    A `Match` block is not evaluated. It is taken to apply if its files hold the account's own key.
    """
    answers = session.connections[user].run({"home": 'printf %s "$HOME"', "uid": "id -u", "config": _READ_SSHD_CONFIG})
    tokens = {"%h": answers["home"].text, "%u": user, "%U": answers["uid"].text.strip(), "%%": "%"}
    general, *blocks = re.split(r"(?im)^\s*match\s", answers["config"].text)
    setting = re.compile(r"(?im)^\s*AuthorizedKeysFile[\s=]+(.+)")
    lines = [*(line for block in blocks for line in setting.findall(block)), *setting.findall(general)[:1]]
    if not setting.search(general):
        lines.append(USUAL_FILES)

    def paths(line: str) -> list[str]:
        names = [re.sub("%[huU%]", lambda token: tokens[token[0]], name.strip('"')) for name in line.split()]
        return [name if name.startswith("/") else f"{tokens['%h']}/{name}" for name in names if name != "none"]

    def holding(files: list[str], sought: paramiko.PKey) -> list[str]:
        grep = shlex.join(["grep", "-lsF", "-D", "skip", sought.get_base64(), "/dev/null", *files])
        return session.ask(user, grep).text.splitlines()

    choices = [paths(line) for line in lines]
    own = _key_of(session, user)
    files = next((each for each in choices[:-1] if holding(each, own)), choices[-1])
    return files, holding(files, key)

"""Slurm's accounting: slurmdbd on MariaDB, with an association for each account and the queues' QoS."""

from sites.sandbox.daemon import accepts
from sites.sandbox.layout import Layout
from sites.sandbox.machine import HOST_NAME, USER, Machine
from sites.sandbox.slurm import daemons

PACKAGES = ["slurmdbd", "slurm-wlm-mysql-plugin", "mariadb-server-core"]
ACCOUNT = "sandbox"


def settings(machine: Machine) -> dict[str, object]:
    """Return the accounting's lines for slurm.conf."""
    return {
        "AccountingStorageType": "accounting_storage/slurmdbd",
        "AccountingStorageHost": "127.0.0.1",
        "AccountingStoragePort": machine.ports.of("slurmdbd"),
        "AccountingStoragePass": f"{machine.base}/munge/socket",
        "AccountingStorageEnforce": "associations,limits,qos",
        "AccountingStorageTRES": "gres/gpu",
        "AccountingStoreFlags": "job_comment",
        "JobAcctGatherType": "jobacct_gather/linux",
    }


def start(machine: Machine, layout: Layout) -> None:
    database = start_mariadb(machine)
    port = machine.ports.of("slurmdbd")
    conf = daemons.shared_settings(machine) | {
        "AuthType": "auth/munge",
        "DbdHost": HOST_NAME,
        "DbdPort": port,
        "PidFile": f"{machine.base}/slurm/slurmdbd.pid",
        "StorageType": "accounting_storage/mysql",
        "StorageHost": "localhost",
        "StorageUser": USER,
    }
    machine.write("etc/slurmdbd.conf", daemons.as_conf(conf), owner=machine.uid, mode=0o600)
    env = daemons.environment(machine) | {"MYSQL_UNIX_PORT": database}
    launch = machine.launch(daemons.program(machine, "slurmdbd"), "-D", env=env)
    machine.add_daemon("slurmdbd", launch, ready=lambda: accepts(port)).start()
    add_associations(machine, layout)


def start_mariadb(machine: Machine) -> str:
    """Start MariaDB. It has no port and no accounts: its socket is in a folder that only its own user can enter."""
    folder = machine.directory("mariadb", owner=machine.uid, mode=0o700)
    options = [
        f"--datadir={folder}/data",
        f"--socket={folder}/socket",
        f"--pid-file={folder}/pid",
        f"--tmpdir={folder}",
        f"--basedir={machine.find('usr/sbin/mariadbd').parents[1]}",
        "--skip-networking",
        "--skip-grant-tables",
        "--innodb-buffer-pool-size=32M",
        "--innodb-log-file-size=8M",
        "--innodb-flush-log-at-trx-commit=2",
        "--innodb-file-per-table=0",
        "--innodb-use-native-aio=0",
        "--innodb-flush-method=nosync",
        "--debug-no-sync",
    ]
    server = [str(machine.find("usr/sbin/mariadbd")), "--no-defaults", *options]
    if not (folder / "created").exists():
        # slurmdbd's stored procedures live in the system tables. With some client libraries it cannot make
        # its own database.
        machine.empty_directory("mariadb/data", owner=machine.uid)
        tables = machine.find("usr/share/*/*_system_tables.sql").read_text()
        databases = "CREATE DATABASE slurm_acct_db;\nCREATE DATABASE mysql;\nUSE mysql;\n"
        machine.launch(*server, "--bootstrap").check(databases + tables)
        (folder / "created").touch()
    machine.add_daemon("mariadbd", machine.launch(*server), ready=lambda: accepts(folder / "socket")).start()
    return f"{folder}/socket"


def add_associations(machine: Machine, layout: Layout) -> None:
    def sacctmgr(*words: str) -> list[str]:
        return machine.launch(machine.base / "bin/sacctmgr", "-inP", *words).check().split()

    def add(kind: str, column: str, names: list[str], *options: str) -> None:
        """Add the names that are missing. Adding what exists is an error to sacctmgr."""
        if missing := sorted({name.lower() for name in names} - set(sacctmgr("list", kind, f"format={column}"))):
            sacctmgr("add", kind, ",".join(missing), *options)

    qos = ["normal", *(queue.qos for queue in layout.queues if queue.qos)]
    add("cluster", "cluster", [daemons.CLUSTER_NAME])
    add("qos", "name", qos)
    add("account", "account", [ACCOUNT], f"qos={','.join(qos)}")
    add("user", "user", list(machine.uids), f"account={ACCOUNT}")

"""The API in this process, before a real sshd."""

import pytest

from accounts.models import Account
from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.workspaces import Workspace


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_for(tmp_path_factory.mktemp("cluster"), quick_profile("vsc5")) as cluster:
        (cluster.home / ".bashrc").write_text("echo Welcome; echo noise >&2\n")
        yield cluster


@pytest.fixture
def open_workspace(cluster, site, grant_account, student):
    site.port, site.user = cluster.port, cluster.user
    site.key_file, site.known_hosts_file = str(cluster.key), str(cluster.known_hosts)
    site.save()

    def make(**fields):
        account = grant_account(job_classes=[{"gpus": 1, "gpu_memory": "32G", "memory": "32G", "disk": "1G"}])
        folder = cluster.home / f"it's {account.pk}"
        ask(cluster, f'mkdir -p "{folder}"/{{workspace,jobs}} && echo secret >"{folder}/outside"')
        Account.objects.filter(pk=account.pk).update(folder=str(folder), disk_used_mib=0, **fields)
        return Workspace(cluster, Account.objects.get(pk=account.pk), student)

    return make


@pytest.fixture
def workspace(open_workspace):
    return open_workspace()

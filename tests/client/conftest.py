from contextlib import ExitStack

import pytest

from tests.support.clusters import cluster_for, quick_profile
from tests.support.gateway import ROOMY, Gateway
from tests.support.terminal import Terminal


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("gateway"), webhook_networks="127.0.0.1/32") as gateway:
        gateway.serve()
        yield gateway
    assert "Traceback" not in gateway.log_file.read_text()


@pytest.fixture(scope="module")
def clusters(gateway, tmp_path_factory):
    profiles = {"slurm": quick_profile("vsc5", "advice.srun = true"), "sge": quick_profile("wynton")}
    with ExitStack() as stack:
        started = {
            kind: stack.enter_context(cluster_for(tmp_path_factory.mktemp(kind), profiles[kind])) for kind in profiles
        }
        for kind, cluster in started.items():
            gateway.add_site(kind, cluster)
        yield started


@pytest.fixture(scope="module")
def accounts(gateway, clusters):
    """Each may have the GPUs of two nodes."""
    return {kind: gateway.account(kind, [ROOMY[0] | {"gpus": gpus}]) for kind, gpus in {"slurm": 4, "sge": 8}.items()}


@pytest.fixture
def account(accounts, request):
    return accounts[getattr(request, "param", "slurm")]


@pytest.fixture
def terminal(gateway, account, tmp_path):
    return Terminal.of(tmp_path, gateway, account)

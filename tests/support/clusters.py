"""Real clusters for the tests."""

from contextlib import contextmanager

import pytest

from sites.profiles.loading import parse_profile
from sites.sandbox import Cluster, SandboxUnavailable
from tests.support.daemons import require_daemons


def quick_profile(name, extra=""):
    """A bundled profile, polled often, with the workspaces in the home folder."""
    often = 'poll_interval = "1s"\navailability_interval = "1s"'
    return f'format = 1\nbased_on = "{name}"\n{often}\nworkspace_root = "~/jobgate"\n{extra}'


@contextmanager
def running(sandbox):
    """Skip where the machine cannot run it. Under CI a skip is a failure."""
    require_daemons()
    try:
        sandbox.start()
    except SandboxUnavailable as reason:
        pytest.skip(str(reason))
    with sandbox:
        yield sandbox


@contextmanager
def cluster_for(folder, profile_text, **options):
    with running(Cluster(folder, parse_profile(profile_text), **options)) as cluster:
        cluster.profile_text = profile_text
        yield cluster


def ask(cluster, command, **options):
    done = cluster.run(command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout

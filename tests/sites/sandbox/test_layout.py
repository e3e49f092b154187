import fnmatch

import pytest

from sites.profiles.loading import bundled_names, load_profile
from sites.sandbox.layout import host_name, layout_of


@pytest.mark.parametrize("site", bundled_names())
def test_every_kind_of_node_is_there_and_none_more_often_than_on_the_site(site):
    profile = load_profile(site)
    layout = layout_of(profile)
    assert len({node.name for node in layout.nodes}) == len(layout.nodes)
    for queue in layout.queues:
        for kind in profile.queues[queue.name].nodes:
            alike = [node for node in queue.nodes if (node.gpu, node.gpus) == (profile.gpus.get(kind.gpu), kind.gpus)]
            assert 1 <= len(alike) <= min(kind.count or 2, 2)


@pytest.mark.parametrize("pattern", ["gpu*", "*-a40", "gpu??", "rack[3-5]n*"])
def test_host_names_match_their_pattern(pattern):
    names = {host_name(pattern, number) for number in (1, 12)}
    assert len(names) == 2
    assert all(fnmatch.fnmatch(name, pattern) for name in names)

"""Limits count once across web processes. `tests/faults/test_production.py` has two real ones."""

from uuid import uuid4

import pytest
from django.utils import timezone

from core import shared_counts
from core.errors import Unavailable
from core.fair_share import FairShare
from gateway import peers
from jobs.codes import FileCode
from jobs.models import WebProcess


@pytest.fixture(autouse=True)
def forgetting(db):
    yield
    shared_counts.learn([])


def test_a_share_that_is_held_in_another_process_is_taken_until_that_process_is_dead():
    shares, here, there = FairShare("examples", 8, FileCode.TOO_MANY_TRANSFERS), uuid4(), uuid4()
    with shares.take("ann", count=4):
        peers.exchange(there)
    peers.exchange(here)
    with pytest.raises(Unavailable, match="your whole share"), shares.take("ann"):
        pass
    with shares.take("bob", count=2):
        peers.exchange(here)
        assert WebProcess.objects.get(pk=here).counts["examples "]["person bob"] == 2
    WebProcess.objects.filter(pk=there).update(at=timezone.now() - peers.PRESUMED_DEAD)
    peers.exchange(here)
    with shares.take("ann", count=4):
        assert shared_counts.own_counts()["examples "]["person ann"] == 4

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from jobs.tracking import hints
from sites.models import Site


@pytest.mark.parametrize("most", [1, 2, 7, 40])
def test_no_minute_has_more_early_polls_than_the_site_allows(site, monkeypatch, most):
    Site.objects.update(profile_text=f"early_polls_per_minute = {most}\n{site.profile_text}")
    site, clock, polls = Site.objects.get(), [timezone.now()], []

    def sleep(seconds):
        clock[0] += timedelta(seconds=seconds)

    monkeypatch.setattr(hints, "time", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(hints, "timezone", SimpleNamespace(now=lambda: clock[0]))
    end = clock[0] + timedelta(minutes=3)
    while clock[0] < end:
        if hints._wait_for_turn(site):
            polls.append(clock[0])
        else:
            sleep(5)
    in_a_minute = [sum(first <= each < first + timedelta(minutes=1) for each in polls) for first in polls]
    assert most - 1 <= max(in_a_minute) <= most

from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.utils import timezone

from accounts.models import Token, User
from core.prepared_queries import LONGEST_LIST, current_time, fetch
from jobs.models import Job


def jobs_of(user, ids, name):
    return Job.objects.select_related("owner").filter(owner=user, pk__in=ids, name=name, created_at__lte=current_time())


def test_each_run_has_its_own_arguments_time_and_rows(job, student, outsider):
    row = Job.objects.get()
    for others in (0, 0, 1, LONGEST_LIST):
        ids = [*(uuid4() for _ in range(others)), UUID(job.rpartition("/")[2])]
        (found,) = fetch(jobs_of, student.user, ids, row.name)
        assert (found, found.placement, found.owner.email) == (row, row.placement, student.user.email)
    assert not fetch(jobs_of, outsider.user, [row.pk], row.name)
    assert not fetch(jobs_of, student.user, [uuid4()], row.name)
    assert not fetch(jobs_of, student.user, [], row.name)
    assert not fetch(jobs_of, student.user, [row.pk], "' OR 1=1 --")
    Job.objects.update(created_at=timezone.now() + timedelta(hours=1))
    assert not fetch(jobs_of, student.user, [row.pk], row.name)
    Job.objects.update(created_at=timezone.now())
    assert fetch(jobs_of, student.user, [row.pk], row.name)


@pytest.mark.parametrize(
    "query",
    [
        lambda _: Token.objects.filter(expires_at__gt=timezone.now()),
        lambda _: Token.objects.filter(expires_at__gt=current_time() + timedelta(days=1)),
        lambda text: User.objects.filter(email__startswith=text),
    ],
)
def test_a_query_that_would_keep_a_stale_value_is_refused(db, query):
    with pytest.raises(ValueError, match="depends on more"):
        fetch(query, "text")

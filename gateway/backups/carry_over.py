"""What a restore takes over from the database that it replaces: things that happened, and must not happen again."""

from itertools import chain
from uuid import UUID

from django.utils import timezone

from accounts.events.kinds import EventKind
from accounts.models import Backup, Delivery, Event, EventCounter, Mail, Token, Webhook
from gateway.backups.archive import Manifest
from jobs.models import ArrayTasks, Job, Measurement
from jobs.states import OPEN

AT_ONCE = 500
MOST_EVENTS_A_SECOND = 10_000


def carry_jobs(draft: str) -> set[UUID]:
    """Bring the draft's unfinished jobs up to date. Return those of which the live database knew."""
    ids = list(Job.objects.using(draft).filter(state__in=OPEN).values_list("pk", flat=True))
    fields = [field.name for field in Job._meta.concrete_fields if not field.is_relation]
    fields.remove("is_rolled_up")  # the draft's totals do not have these jobs
    fields.remove("labels")  # they must match the draft's `Label` rows, by which jobs are found and cancelled
    known = set()
    for start in range(0, len(ids), AT_ONCE):
        some = ids[start : start + AT_ONCE]
        for row in Job.objects.filter(pk__in=some).values(*fields):
            known.add(row["id"])
            Job.objects.using(draft).filter(pk=row["id"]).update(**row)
        for row in chain(ArrayTasks.objects.filter(job__in=some), Measurement.objects.filter(job__in=some)):
            row.save(using=draft)
    return known


def carry_the_rest(draft: str, manifest: Manifest) -> None:
    for model, kind in ((Token, EventKind.TOKEN_REVOKED), (Webhook, EventKind.WEBHOOK_DELETED)):
        ended = set(Event.objects.filter(kind=kind).values_list("subject", flat=True))
        for row in model._base_manager.using(draft).only("pk"):
            if str(row.pk) in ended:
                row.delete()
    pending = Delivery.objects.using(draft).filter(state=Delivery.State.PENDING)
    for pk in list(pending.values_list("pk", flat=True)):
        for outcome in Delivery.objects.filter(pk=pk).values("state", "attempts", "status", "tried_at", "due_at"):
            pending.filter(pk=pk).update(**outcome)
    if is_own(manifest):
        Mail.objects.using(draft).exclude(pk__in=list(Mail.objects.values_list("pk", flat=True))).delete()
    Backup.objects.using(draft).bulk_create(list(Backup.objects.all()), ignore_conflicts=True)
    restored = {"made_at": manifest.made_at, "was_restored": True}
    Backup.objects.using(draft).update_or_create(pk=manifest.id, defaults=restored)

    # Clients hold cursors past the backup's last event. They would skip new events that got those numbers again.
    counter, _is_new = EventCounter.objects.using(draft).get_or_create(pk=1)
    seconds = max(0, int((timezone.now() - manifest.made_at).total_seconds())) + 60
    counter.last = max(
        [counter.last + seconds * MOST_EVENTS_A_SECOND, *(row.last for row in EventCounter.objects.all())]
    )
    counter.save()


def is_own(manifest: Manifest) -> bool:
    """Return True if the live database is a later state of the backup's."""
    return Backup.objects.filter(pk=manifest.id).exists()

import uuid
from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from accounts.models.request import AccountRequest
from accounts.models.user import User
from sites.models import Site
from sites.specs.grant import Grant


class Account(models.Model):
    class State(models.TextChoices):
        PROVISIONING = "provisioning"
        ACTIVE = "active"
        SUSPENDED = "suspended"
        EXPIRED = "expired"
        CLOSED = "closed"

    OPEN = (State.PROVISIONING, State.ACTIVE, State.SUSPENDED)
    BEING_MADE = "The workspace is being made."

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    request = models.ForeignKey(AccountRequest, models.PROTECT, related_name="accounts")
    site = models.ForeignKey(Site, models.PROTECT)
    owner = models.ForeignKey(User, models.PROTECT, related_name="accounts")
    tutor_email = models.EmailField("tutor", blank=True, db_index=True)
    course = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="students", help_text="The teacher's account."
    )
    is_teachers = models.BooleanField("a course's teacher", default=False)
    was_shared = models.BooleanField(default=False, help_text="It has had members, so it may hold others' jobs.")
    project = models.CharField(max_length=200)
    state = models.CharField(max_length=20, choices=State, default=State.PROVISIONING, db_index=True)
    is_suspended = models.BooleanField(default=False, help_text="It stays set while the account is expired.")
    detail = models.TextField(blank=True)
    grant_json = models.JSONField("grant")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    noticed_days = models.PositiveSmallIntegerField(default=999, help_text="Days left at the last notice of its end.")

    unix_user = models.CharField("Unix account", max_length=64, blank=True)
    is_personal = models.BooleanField(default=False, help_text="The Unix account is the owner's own.")
    folder = models.TextField(blank=True, help_text="On the cluster. Holds the workspace and the jobs' folders.")
    due_at = models.DateTimeField(default=timezone.now, help_text="When provisioning is next tried.")
    scheduler_limits = models.TextField(blank=True, help_text="What came of mirroring the grant into the scheduler.")
    common_readers = models.JSONField(default=list, help_text="The Unix users who may be in the ACLs of its course.")
    common_is_public = models.BooleanField(default=False, help_text="Release 0.1.0 opened its course to everyone.")
    common_problem = models.TextField("course's folder", blank=True)

    disk_used_mib = models.PositiveBigIntegerField(null=True, blank=True)
    disk_measured_at = models.DateTimeField(null=True, blank=True)
    disk_due_at = models.DateTimeField(null=True, blank=True, db_index=True)
    prune_due_at = models.DateTimeField(default=timezone.now, help_text="When its job folders may next be pruned.")

    def __str__(self) -> str:
        return self.project

    @property
    def grant(self) -> Grant:
        return Grant.model_validate(self.grant_json)

    @property
    def enrolled(self) -> models.QuerySet["Account"]:
        """Return the accounts of a course's present students."""
        return self.students.exclude(state=self.State.CLOSED)

    @property
    def workspace(self) -> str | None:
        return f"{self.folder}/workspace" if self.folder else None

    @property
    def common_folder(self) -> str | None:
        """Return the path of the course's shared folder.

        Only the teacher may write it, and it is `common` in each workspace.
        """
        teachers = self if self.is_teachers else self.course
        return f"{teachers.folder}/common" if teachers and teachers.folder else None

    @property
    def disk_limit_mib(self) -> int:
        return max(job_class.disk for job_class in self.grant.job_classes)

    @property
    def readable_until(self) -> datetime:
        return self.expires_at + timedelta(days=self.site.profile.accounts.readable_days)

    @property
    def standing(self) -> str:
        """Return the state that the dates imply, even if the worker has not stored it yet."""
        if self.state == self.State.CLOSED or self.expires_at > timezone.now():
            return self.state
        return self.State.EXPIRED if self.readable_until > timezone.now() else self.State.CLOSED


class Membership(models.Model):
    """Someone besides the owner who may use the account."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "user"], name="one_row_for_each_member")]

    def __str__(self) -> str:
        return str(self.user)

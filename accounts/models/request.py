import uuid
from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone

from accounts.models.user import User
from sites.models import Site
from sites.specs.grant import JobClass

if TYPE_CHECKING:
    from accounts.models.account import Account


class AccountRequest(models.Model):
    class State(models.TextChoices):
        PENDING_TUTOR = "pending_tutor", "Waits for the tutor"
        PENDING_ADMIN = "pending_admin", "Waits for an administrator"
        NEEDS_INFO = "needs_info", "Waits for the applicant's answer"
        APPROVED = "approved"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    class Kind(models.TextChoices):
        ACCOUNT = "account", "New account"
        COURSE = "course", "Course"
        EXTENSION = "extension", "More time or resources"
        MEMBER = "member", "New member"
        STUDENTS = "students", "More students"

    OPEN = (State.PENDING_TUTOR, State.PENDING_ADMIN, State.NEEDS_INFO)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    site = models.ForeignKey(Site, models.PROTECT)
    applicant = models.ForeignKey(User, models.PROTECT, related_name="account_requests")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ACCOUNT)
    account: "models.ForeignKey[Account | None, Account | None]" = models.ForeignKey(
        "Account", models.PROTECT, null=True, blank=True, related_name="requests", help_text="That it made, or changes."
    )
    project = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    duration_months = models.PositiveSmallIntegerField(help_text="In an extension, the further months.")
    personal_data = models.BooleanField(default=False)
    job_classes = models.JSONField(default=list)
    students = models.JSONField(default=list, help_text="A course's students, or those who are to join.")
    max_gpus_in_use = models.PositiveIntegerField("GPUs at once", null=True, blank=True)
    gpu_hours = models.PositiveIntegerField("GPU hours", null=True, blank=True)
    terms_version = models.CharField("accepted terms", max_length=200, blank=True)
    warnings = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=20, choices=State, db_index=True)
    revision = models.PositiveIntegerField(default=1, help_text="Counts steps and edits. A link is for one of them.")
    waiting_since = models.DateTimeField(default=timezone.now)
    note = models.TextField(blank=True, help_text="What came with the latest step.")

    tutor_email = models.EmailField("tutor", blank=True, db_index=True)
    tutor_agreed_at = models.DateTimeField(null=True, blank=True)
    tutor_note = models.TextField(blank=True)
    remind_at = models.DateTimeField(null=True, blank=True, db_index=True)

    def __str__(self) -> str:
        return self.project

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN

    @property
    def classes(self) -> list[JobClass]:
        return [JobClass.model_validate(each) for each in self.job_classes]

    @property
    def summary(self) -> str:
        wanted = {
            self.Kind.ACCOUNT: "an account",
            self.Kind.COURSE: f"a course of {len(self.students)} students",
            self.Kind.EXTENSION: "more time or resources",
            self.Kind.MEMBER: f"{', '.join(self.students)} as a member",
            self.Kind.STUDENTS: f"{len(self.students)} more students",
        }[self.Kind(self.kind)]
        return f"{self.applicant} asks for {wanted} on {self.site}, for the project “{self.project}”."

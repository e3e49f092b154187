import uuid
from functools import cached_property
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from sites.models import Site


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())

    def create_superuser(self, email: str, password: str | None = None) -> "User":
        """Add an administrator, for `manage.py createsuperuser`."""
        user = self.model(email=email.lower(), is_member=True, is_staff=True)
        user.set_password(password)
        user.save()
        return user


class User(AbstractBaseUser):
    class Affiliation(models.TextChoices):
        MEMBER = "member"
        EMPLOYEE = "employee"

    email = models.EmailField(unique=True)
    name = models.CharField(max_length=200, blank=True)
    institute = models.CharField(max_length=200, blank=True)
    unaccepted_terms = models.JSONField(default=list, help_text="Ids of sites on which an import gave them an account.")
    is_member = models.BooleanField("university member", default=False)
    is_employee = models.BooleanField("employee", default=False, help_text="Needs no tutor, and may be one.")
    affiliation = models.CharField(
        max_length=10, choices=Affiliation, blank=True, help_text="What the identity provider said most recently."
    )
    is_staff = models.BooleanField("administrator", default=False)
    sites = models.ManyToManyField(Site, blank=True, related_name="+", help_text="Limits an administrator to these.")
    limited_to_sites = models.BooleanField(default=False, help_text="The limit holds even if none of them is left.")
    is_active = models.BooleanField("active", default=True, help_text="Otherwise the person is blocked.")
    created_at = models.DateTimeField(default=timezone.now)
    erased_at = models.DateTimeField(null=True, blank=True)

    objects: ClassVar[UserManager] = UserManager()

    only_account: uuid.UUID | None = None  # set for a request whose token is limited to one account
    admin_rights_withheld = False  # set for a request whose token was not given them

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        ordering = ["email"]

    @property
    def counts_as_employee(self) -> bool:
        """Return True for an employee on every site. A site may also count others by their mail domain."""
        return self.is_employee or self.affiliation == self.Affiliation.EMPLOYEE

    @property
    def counts_as_member(self) -> bool:
        return self.is_member or self.is_employee or bool(self.affiliation)

    @property
    def has_admin_rights(self) -> bool:
        """Return True if the person is an administrator, and may act as one in this request."""
        return self.is_staff and not self.admin_rights_withheld

    @cached_property
    def site_ids(self) -> list[int]:
        """Return the ids of the sites to which an administrator is limited."""
        return list(self.sites.values_list("pk", flat=True)) if self.has_admin_rights else []

    @property
    def administers_all(self) -> bool:
        return self.has_admin_rights and not self.limited_to_sites and not self.site_ids

    def administers(self, site_id: int) -> bool:
        return self.administers_all or site_id in self.site_ids

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_active and self.is_staff

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_active and self.is_staff


class Token(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)
    account = models.ForeignKey(
        "Account", models.CASCADE, null=True, blank=True, help_text="The only one that it opens."
    )
    read_only = models.BooleanField(default=False)
    admin = models.BooleanField("administrator's rights", default=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

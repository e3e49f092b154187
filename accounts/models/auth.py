from django.db import models
from django.utils import timezone

from accounts.models.user import User


class Identity(models.Model):
    """Who a person is at the identity provider. Addresses are passed on to others, and subjects never are."""

    user = models.OneToOneField(User, models.CASCADE, related_name="identity")
    issuer = models.TextField()
    subject = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_person_for_each_subject")]

    def __str__(self) -> str:
        return self.subject


class SecondFactor(models.Model):
    user = models.OneToOneField(User, models.CASCADE, related_name="second_factor")
    secret = models.TextField(help_text="Encrypted.")
    last_step = models.BigIntegerField(help_text="The time step of the latest code, which works only once.")

    def __str__(self) -> str:
        return str(self.user)


class RecoveryCode(models.Model):
    factor = models.ForeignKey(SecondFactor, models.CASCADE, related_name="recovery_codes")
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return str(self.factor)


class SignInAttempt(models.Model):
    """One try that counts against a limit. It is a row so that all web processes share the count."""

    key = models.CharField(max_length=64, db_index=True)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key

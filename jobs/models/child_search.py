from django.db import models

from accounts.models import Account


class ChildSearch(models.Model):
    """The state of looking for the jobs that an account's jobs submit."""

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True)
    due_at = models.DateTimeField(null=True, blank=True, db_index=True)
    foreign_ids = models.JSONField(
        default=list, help_text="What the last poll listed for its Unix user, and did not know."
    )
    examined_ids = models.JSONField(default=list, help_text="Those of them that need no further look.")

    def __str__(self) -> str:
        return str(self.account_id)

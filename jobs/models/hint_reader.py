from django.db import models

from sites.models import Site


class HintReader(models.Model):
    """The lease of the one worker that waits for the hints of a Unix user's jobs."""

    site = models.ForeignKey(Site, models.CASCADE, db_index=False)
    unix_user = models.CharField(max_length=64)
    due_at = models.DateTimeField(help_text="When another may take over.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "unix_user"], name="one_hint_reader_for_each_login")]

    def __str__(self) -> str:
        return self.unix_user

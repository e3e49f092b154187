from django.db import models
from django.utils import timezone


class SentForm(models.Model):
    """A form that was posted, so that posting it again does nothing twice. Rows are kept for a day."""

    key = models.CharField(primary_key=True, max_length=64, help_text="A digest of the page's token and the content.")
    content = models.CharField(max_length=64, db_index=True, help_text="A digest of the person and the content.")
    is_done = models.BooleanField(default=False)
    location = models.TextField(blank=True, help_text="Where the reply redirected to.")
    page = models.TextField(blank=True, help_text="Or the reply itself, encrypted under the page's token.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key

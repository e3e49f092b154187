from django.db import models


class WebProcess(models.Model):
    """What one web process has counted against the limits that all of them share."""

    id = models.UUIDField(primary_key=True)
    counts = models.JSONField()
    at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.id)

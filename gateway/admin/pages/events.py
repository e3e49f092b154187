from typing import Any

from django.contrib import admin
from django.db.models import F, Q, QuerySet

from accounts.models import Event, User
from accounts.models.event import UNCOMMON
from gateway.admin.base import BaseAdmin, address_filter
from gateway.portal.progress import in_words

FEW = 5000


class Topic(admin.SimpleListFilter):
    title = "topic"
    parameter_name = "topic"

    def lookups(self, request: object, model_admin: object) -> list[tuple[str, str]]:
        topics = ["account_request", "account", "job", "site", "user", "token", "webhook"]
        return [(topic, topic.replace("_", " ").capitalize()) for topic in topics]

    def queryset(self, request: object, queryset: Any) -> Any:
        if not (topic := self.value()):
            return queryset
        return queryset.filter(Q() if topic == "job" else UNCOMMON, kind__startswith=f"{topic}.")


def _of_person(events: QuerySet[Event], email: str) -> QuerySet[Event]:
    people = list(User.objects.filter(address_filter("email", email)))
    events = events.filter(Q(owner__in=people) | Q(actor__in=people))
    if events.order_by()[:FEW].count() == FEW:
        return events
    # The same order, which no index gives. Or all events are read, newest first, to find those of one who has left.
    return events.order_by(*(-F("pk") if field == "-pk" else field for field in events.query.order_by))


@admin.register(Event)
class EventAdmin(BaseAdmin):
    list_display = ["created_at", "what", "subject", "owner", "actor", "site"]
    list_filter = [Topic, "site"]
    list_select_related = ["owner", "actor", "site"]
    search_fields = ["subject"]
    search_help_text = "An id, a kind such as account_request.approved, or a mail address."
    ordering = ["-pk"]
    fields = ["created_at", "what", "details", "subject", "owner", "actor", "site", "account"]

    def what(self, event: Event) -> str:
        return f"{event.kind.partition('.')[0].replace('_', ' ').capitalize()}: {in_words(event).lower()}"

    def details(self, event: Event) -> str:
        return "\n".join(
            f"{name.replace('_', ' ').capitalize()}: {value}" for name, value in event.data.items() if value
        )

    def get_search_results(self, request: object, queryset: Any, search_term: str) -> tuple[Any, bool]:
        """Search events. Each kind of word is looked for in one place only, where an index can help."""
        for word in search_term.split():
            if "@" in word:
                queryset = _of_person(queryset, word)
            else:
                queryset = queryset.filter(Q(kind=word) if "." in word else Q(subject=word))
        return queryset, False

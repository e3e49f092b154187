"""Using the admin's pages as a browser without JavaScript does."""

from html.parser import HTMLParser

from django.test import Client
from django.urls import reverse

from gateway.admin.markup import page_of


class Forms(HTMLParser):
    """Each form's address, with what it would send as it stands."""

    def __init__(self, page):
        super().__init__()
        self.found = {}
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.fields = self.found[attributes.get("action")] = {}
        elif tag in ("input", "textarea") and "name" in attributes:
            values = self.fields.setdefault(attributes["name"], [])
            if attributes.get("type") != "checkbox" or "checked" in attributes:
                values.append(attributes.get("value", "on" if "checked" in attributes else ""))


def address(row, name, *args):
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_{name}", args=args)


class AdminBrowser:
    def __init__(self, user):
        self.client = Client()
        self.client.force_login(user)

    def read(self, row):
        page = self.client.get(row if isinstance(row, str) else page_of(row))
        assert page.status_code == 200
        return page.text

    def offers(self, row):
        return {url.split("/")[-2] for url in Forms(self.client.get(page_of(row))).found if "/action/" in url}

    def open(self, action, rows):
        """The form on a row's page. For a list of rows, the one that the list's action leads to."""
        if isinstance(rows, list):
            chosen = {"action": action, "_selected_action": [row.pk for row in rows]}
            page = self.client.post(address(rows[0], "changelist"), chosen)
            url = address(rows[0], "action", action)
        else:
            page, url = self.client.get(page_of(rows)), address(rows, "action", action)
        return url, Forms(page).found[url]

    def send(self, form, **typed):
        """Return the messages, or the form's errors. `__` in a name stands for a dot."""
        url, fields = form
        typed = {name.replace("__", "."): value for name, value in typed.items()}
        assert typed.keys() <= fields.keys()
        self.page = self.client.post(url, fields | typed, follow=True)
        if self.page.status_code == 422:
            return self.page.context["form"].errors
        return " ".join(str(message) for message in self.page.context["messages"])

    def take(self, action, rows, **typed):
        answer = self.send(self.open(action, rows), **typed)
        for row in rows if isinstance(rows, list) else [rows]:
            if type(row).objects.filter(pk=row.pk).exists():
                row.refresh_from_db()
        return answer

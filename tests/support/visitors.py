"""The portal's pages within this process, with forms sent as a browser sends them."""

import re
from html.parser import HTMLParser

from django.test import Client


class Page(HTMLParser):
    """`forms` has the values that each form would send untouched, by its action."""

    def __init__(self, response):
        super().__init__()
        self.response, self.status = response, response.status_code
        self.tags, self.links, self.forms, self.notes = [], [], {}, {}
        self._words, self._form, self._control, self._notes = [], {}, None, None
        self.feed(response.content.decode())
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.append(tag)
        self._words.append(" ")
        if tag == "a":
            self.links.append(given["href"])
        elif tag == "form":
            self._form = self.forms.setdefault(given.get("action"), {})
        elif (
            tag == "input"
            and "name" in given
            and given.get("type") != "file"
            and (given.get("type") != "checkbox" or "checked" in given)
        ):
            self._form[given["name"]] = given.get("value", "on" if "checked" in given else "")
        elif tag in ("textarea", "select"):
            self._control = given["name"]
        elif tag == "option" and ("selected" in given or self._control not in self._form):
            self._form[self._control] = given["value"]
        elif given.get("id", "").endswith("_error"):
            self._notes = given["id"].removeprefix("id_").removesuffix("_error")

    def handle_endtag(self, tag):
        if tag == "div":
            self._notes = None

    def handle_data(self, data):
        self._words.append(data)
        if self.lasttag == "textarea" and self._control:
            self._form[self._control], self._control = re.sub("\r?\n", "\r\n", data.removeprefix("\n")), None
        elif self._notes and data.strip():
            self.notes[self._notes] = self.notes.get(self._notes, "") + data


class Visitor:
    def __init__(self, caller=None):
        self.client, self.page = Client(), None
        if caller:
            self.client.force_login(caller.user)

    def open(self, path, status=200):
        return self._arrive(self.client.get(path, follow=True), status)

    def post(self, path, values=None, status=200):
        return self._arrive(self.client.post(path, values, follow=True), status)

    def send(self, action, values=None, status=200):
        """Send a form of the present page. A value of None unticks a box."""
        filled = self.page.forms[action] | (values or {})
        return self.post(action, {name: value for name, value in filled.items() if value is not None}, status)

    def confirm(self, action, values=None):
        """Send a form, and answer the question that follows."""
        self.send(action, values)
        assert "No, go back" in self.page.text
        return self.send(action)

    def _arrive(self, response, status):
        self.page = Page(response)
        assert self.page.status == status, self.page.text
        return self.page

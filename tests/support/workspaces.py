"""An account's files, through the API in this process and behind its back."""

import io
import os
import tarfile
from pathlib import Path
from urllib.parse import quote

from tests.support.clusters import ask
from tests.support.people import ok, refused


class Workspace:
    def __init__(self, cluster, account, caller):
        self.cluster, self.account, self.caller = cluster, account, caller
        self.root, self.url = Path(account.workspace), f"/accounts/{account.pk}"

    def shell(self, command):
        return ask(self.cluster, f'cd "{self.root}" && {command}')

    def get(self, path, query="", **headers):
        return self.caller.get(f"{self.url}/files/{quote(path)}?{query}", **headers)

    def put(self, path, data=b"", query="", **headers):
        return self.caller.call("PUT", f"{self.url}/files/{quote(path)}?{query}", data, **headers)

    def delete(self, path, query=""):
        return self.caller.call("DELETE", f"{self.url}/files/{quote(path)}?{query}")

    def post(self, route, **body):
        return self.caller.post(f"{self.url}/{route}", body)

    def pack(self, path="", form="tar.gz"):
        return self.caller.get(f"{self.url}/archive?path={quote(path)}&format={form}")

    def unpack(self, path, data):
        return self.caller.call("PUT", f"{self.url}/archive?path={quote(path)}", data)

    def listed(self, query=""):
        return [entry["path"] for entry in ok(self.caller.get(f"{self.url}/files?{query}"))["results"]]

    def tree(self):
        """Each file's bytes, each link's target, and None for each folder."""
        found = {}
        for path in self.root.rglob("*"):
            held = os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None  # noqa: PTH115
            found[str(path.relative_to(self.root))] = held
        return found

    def aside(self):
        return list(self.root.parent.glob("uploads/*"))


def content(response, status=200):
    assert response.status_code == status, response.content
    return b"".join(response.streaming_content)


def code(response, status):
    ((found, _field),) = refused(response, status)
    return found


def member(name, data=b"", **fields):
    header = tarfile.TarInfo(name)
    for field, value in ({"size": len(data)} | fields).items():
        setattr(header, field, value)
    return header, data


def link(name, target, kind=tarfile.SYMTYPE):
    return member(name, type=kind, linkname=target)


def tar_of(*members, mode="w"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for header, data in members:
            archive.addfile(header, io.BytesIO(data))
    return packed.getvalue()


def members_of(packed):
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        return {each.name: archive.extractfile(each).read() if each.isreg() else each.linkname for each in archive}

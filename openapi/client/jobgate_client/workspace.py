"""An account's files on the cluster. Paths are from the workspace's root."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from jobgate_client.models import FileEntry
from jobgate_client.transfers.downloads import Copy
from jobgate_client.transfers.history import open_history
from jobgate_client.transfers.listing import Progress, Remote
from jobgate_client.transfers.uploads import Upload
from jobgate_client.transport import Transport


class Workspace:
    def __init__(self, transport: Transport, account_id: str) -> None:
        self.remote = Remote(transport, f"/accounts/{account_id}")

    def entries(self, path: str = "", *, recursive: bool = False) -> Iterator[FileEntry]:
        """List what a folder holds. A file lists as itself."""
        return self.remote.entries(path, recursive=recursive)

    def upload(
        self,
        source: Path | str,
        target: str,
        *,
        everything: bool = False,
        overwrite: bool = False,
        progress: Progress | None = None,
        exclude: Sequence[str] = (),
    ) -> int:
        """Send a file, or merge a folder's new and changed files into `target`. Returns how many were sent.

        Unless `overwrite` is set, a file that has changed on the cluster, or is newer there, stays: see FilesDiffer.
        """
        with open_history(self.remote) as history:
            upload = Upload(self.remote, history, everything=everything, overwrite=overwrite)
            upload.run(Path(source), target, progress or Progress(), exclude)
        return upload.result.report(self.remote.transport.notify, is_single_file=upload.is_single_file)

    def download(
        self,
        source: str,
        target: Path | str,
        *,
        everything: bool = False,
        overwrite: bool = False,
        progress: Progress | None = None,
        exclude: Sequence[str] = (),
    ) -> int:
        """Fetch a file, or merge a folder's new and changed files into `target`. Returns how many were fetched.

        Unless `overwrite` is set, a local file that has changed, or is newer, stays: see FilesDiffer.
        """
        download = Copy(self.remote, source, Path(target), everything=everything, overwrite=overwrite)
        download.run(progress or Progress(), exclude)
        return download.result.report(self.remote.transport.notify, is_single_file=download.is_single_file)

    def make_folder(self, path: str) -> FileEntry:
        return self.remote.transport.ask(FileEntry, "POST", f"{self.remote.base}/folders", json={"path": path})

    def move(self, source: str, target: str, *, overwrite: bool = False) -> FileEntry:
        body = {"source": source, "target": target, "overwrite": overwrite}
        return self.remote.transport.ask(FileEntry, "POST", f"{self.remote.base}/moves", json=body, repeatable=False)

    def copy(
        self, source: str, target: str, *, overwrite: bool = False, only: Sequence[str] | None = None
    ) -> FileEntry:
        body = {"source": source, "target": target, "overwrite": overwrite} | ({} if only is None else {"only": only})
        return self.remote.transport.ask(
            FileEntry, "POST", f"{self.remote.base}/copies", json=body, repeatable=overwrite
        )

    def delete(self, path: str, *, recursive: bool = False) -> None:
        self.remote.transport.delete(self.remote.url(path), recursive=recursive)

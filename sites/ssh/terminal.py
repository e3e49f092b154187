"""A command on a terminal of the login host. Closing the channel hangs it up."""

import secrets

from sites.ssh.streams import CHUNK_BYTES, Stream

# The script is in a file, since a terminal takes only short lines.
FIXED_COMMAND = """bash --norc -c 'read -r marker file; printf "<$marker>"; . "$file"'"""
PAUSE_SECONDS = 1


class Terminal(Stream):
    def run(self, file: str, *, kind: str, rows: int, columns: int) -> None:
        marker = secrets.token_hex(8)
        with self._waiting():
            self._channel.get_pty(kind, width=columns, height=rows)
            self._channel.exec_command(FIXED_COMMAND)
        self.send(f"{marker} {file}\n".encode())
        self.read_until(f"<{marker}>".encode())  # past banners, and the echo of that line
        self.patience = PAUSE_SECONDS

    def output(self) -> bytes | None:
        """Read the terminal's output. Return empty bytes after a pause, and None at the end."""
        with self._waiting():
            try:
                return self._take(CHUNK_BYTES) or self._channel.recv(CHUNK_BYTES) or None
            except TimeoutError:
                return b""

    def resize(self, rows: int, columns: int) -> None:
        with self._waiting():
            self._channel.resize_pty(width=columns, height=rows)

"""Someone who runs `jg shell` on a real terminal."""

import fcntl
import os
import pty
import re
import select
import subprocess
import termios

from tests.support.terminal import BIN
from tests.support.waiting import eventually


class Sitting:
    def __init__(self, machine, *args):
        self.keys, self.line = pty.openpty()
        termios.tcsetwinsize(self.keys, (30, 100))
        self.seen = ""
        self.process = subprocess.Popen(
            [BIN / "jg", "shell", *args],
            env=machine.env | {"TERM": "vt100"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.line),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keys)
        os.close(self.line)

    def sees(self, pattern):
        def look():
            while select.select([self.keys], [], [], 0)[0]:
                self.seen += os.read(self.keys, 1 << 16).decode()
            return re.search(pattern, self.seen)

        return eventually(look, explain=lambda: self.seen)

    def type(self, text):
        os.write(self.keys, text.encode())

    @property
    def job_id(self):
        return self.sees(r"(\w{8}) asks for")[1]

"""The least that keeps a WebSocket open as a notebook does."""

import os

from websockets.sync.server import unix_serve


def echo(socket):
    for message in socket:
        socket.send(message)


unix_serve(echo, os.environ["JOBGATE_APP_SOCKET"]).serve_forever()

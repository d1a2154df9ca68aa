"""Messages between the judge and a student's process: a length, then that many bytes."""

import copy
import functools
import os
import pickle
import socket
from typing import IO, Any

MAX_MESSAGE = 32 * 2**20


def streams(line: socket.socket) -> tuple[IO[bytes], IO[bytes]]:
    """A reader and a writer, for as long as the socket is open. `makefile` gives slower ones."""
    return os.fdopen(line.fileno(), "rb", closefd=False), os.fdopen(
        line.fileno(), "wb", closefd=False
    )


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    size = int.from_bytes(stream.read(8))
    message = stream.read(size) if size <= MAX_MESSAGE else b""
    if not message or len(message) < size:
        raise EOFError
    return message


def request(seconds: float, kind: str, *details: Any) -> bytes:
    # Later protocols give arrays that do not own their data, unlike those in a student's check.
    return pickle.dumps((seconds, kind, *details), protocol=4)


def call_request(seconds: float, name: str, inputs: list[list[Any]]) -> bytes:
    """A whole class is called on the same objects, so they are pickled once."""
    return _call_request(seconds, name, _ByIdentity(inputs))


class _ByIdentity:
    """Lists of arguments, which equal others only if they hold the very same objects."""

    def __init__(self, inputs: list[list[Any]]) -> None:
        self.inputs, self.ids = inputs, tuple(tuple(map(id, args)) for args in inputs)

    def __hash__(self) -> int:
        return hash(self.ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and self.ids == other.ids


@functools.lru_cache(maxsize=256)
def _call_request(seconds: float, name: str, same: _ByIdentity) -> bytes:
    """No two calls share an object, so an answer that changes its arguments spoils no other."""
    return request(seconds, "call", name, list(map(copy.deepcopy, same.inputs)))

"""The judge's end of the channel."""

import json
import os
import socket
import struct
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np
from decoding_katas.driver.protocol import CHANNEL_DESCRIPTOR, Channel, Tag, pack_words
from decoding_katas.driver.request import ABSENT, CallMode

PACKAGE_ROOT = Path(__file__).parents[1]
REPLY_TIMEOUT = 300


class Model(NamedTuple):
    """The default transition makes `rows` a bigram table."""

    rows: np.ndarray
    memory: int = 0
    weight: int = 1
    step: int = 0


class Reply(NamedTuple):
    tag: int
    payload: bytes
    answers: list

    @property
    def word(self):
        return struct.unpack("<Q", self.payload[:8])[0]

    @property
    def text(self):
        return self.payload[8:].decode()

    @property
    def vector(self):
        assert self.tag == Tag.DONE, self.text
        return np.array(self.answers[1:], np.uint64).view(np.float64)


def encode_floats(values):
    return [len(values), *np.array(values, np.float64).view(np.uint64).tolist()]


def encode_matrix(rows):
    return [len(rows), *(word for row in rows for word in encode_floats(row))]


def encode_value(value):
    if isinstance(value, float):
        return [0, encode_floats([value])[1]]
    if isinstance(value, int):
        return [1, value]
    if value is None:
        return [2, ABSENT]
    if isinstance(value, list):
        return [4, len(value), *value]
    if isinstance(value, Model):
        return [6, *encode_matrix(value.rows), value.memory, value.weight, value.step]
    return [3, *encode_floats(value)] if value.ndim == 1 else [5, *encode_matrix(value)]


def build_file(path, source):
    """`source` is the text of a `.py` file, or the list of a notebook's cells."""
    cells = enumerate(source, 1) if isinstance(source, list) else [(None, source)]
    return {
        "path": path,
        "module": path.removesuffix(".py").removesuffix("/__init__").replace("/", "."),
        "cells": [
            {"number": number, "source": textwrap.dedent(text).lstrip("\n")}
            for number, text in cells
        ],
    }


def build_files(sources):
    """`sources` is the entry's source, or a dict by path whose first item is the entry."""
    if not isinstance(sources, dict):
        sources = {"hw.ipynb" if isinstance(sources, list) else "hw.py": sources}
    files = [build_file(path, source) for path, source in sources.items()]
    if "/" not in files[0]["path"]:
        files[0]["module"] = None
    return files


class Driver:
    def __init__(self, library):
        self.socket, child_socket = socket.socketpair()
        self.socket.settimeout(REPLY_TIMEOUT)
        self.process = subprocess.Popen(
            [sys.executable, "-B", "-u", "-m", "decoding_katas.driver", library],
            cwd=PACKAGE_ROOT,
            env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            close_fds=False,
            preexec_fn=lambda: os.dup2(child_socket.fileno(), CHANNEL_DESCRIPTOR),  # noqa: PLW1509
        )
        child_socket.close()
        self.channel = Channel(self.socket.makefile("rb"), self.socket.makefile("wb"))
        assert self.receive_reply().tag == Tag.DONE

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.socket.close()

    def receive_reply(self):
        answers = []
        for tag, payload in self.channel.receive_frames():
            if tag not in (Tag.ANSWERS, Tag.IMPORTING):
                return Reply(tag, payload, answers)
            answers += np.frombuffer(payload, "<u8").tolist()
        raise EOFError("the driver closed the channel")

    def send_json(self, tag, request):
        self.channel.send_frame(tag, json.dumps(request).encode())
        return self.receive_reply()

    def load(self, sources, function="f", parameters=("probs",), **fields):
        files = build_files(sources)
        request = {
            "entry": files[0]["path"],
            "files": files,
            "function": function,
            "parameters": parameters,
            "takes_rng": False,
            "returns": "token",
        }
        return self.send_json(Tag.LOAD, request | fields)

    def list_targets(self, sources, target=None):
        request = {"files": build_files(sources), "target": target, "list": True}
        return json.loads(self.send_json(Tag.INSPECT, request).payload)["targets"]

    def ask(self, *values, mode=CallMode.STREAM, seed=1, call_count=1, words=()):
        request = [
            mode,
            seed,
            len(words) or call_count,
            len(words),
            *words,
            *([0] if mode == CallMode.FORCED else []),
            len(values),
        ]
        for value in values:
            request += encode_value(value)
        self.channel.send_frame(Tag.ASK, pack_words(request))
        return self.receive_reply()

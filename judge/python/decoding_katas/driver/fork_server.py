"""Forks a confined driver for each request, so that the imports happen only once.

The server receives descriptors and process ids, and never a solution or a case.
"""

import ctypes
import os
import signal
import socket
import struct
import sys

from .protocol import CHANNEL_DESCRIPTOR, Channel, Tag, pack_words
from .request import WordReader

# A frame's header, and a process id.
REQUEST = struct.Struct("<QQQ")
MAX_DESCRIPTORS = 256
PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
SECCOMP_MODE_FILTER = 2
# The same on every architecture for which the judge builds seccomp filters.
SYS_LANDLOCK_RESTRICT_SELF = 446

LIBC = ctypes.CDLL(None, use_errno=True)


class FilterProgram(ctypes.Structure):
    """`struct sock_fprog`."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def call_libc(name: str, *arguments: int) -> None:
    if getattr(LIBC, name)(*map(ctypes.c_ulong, arguments)) == -1:
        raise OSError(ctypes.get_errno(), f"{name}{arguments} failed")


def serve_fork_requests(channel: Channel) -> None:
    """Returns only in a confined child, in which `channel` is the child's own."""
    server_pid = os.getpid()
    connection = socket.socket(fileno=CHANNEL_DESCRIPTOR)
    channel.send_frame(Tag.DONE)
    while True:
        request, descriptors, _, _ = socket.recv_fds(connection, REQUEST.size, 4)
        if not request:
            sys.exit()
        tag, _, pid = REQUEST.unpack(request)
        if tag != Tag.FORK:
            exited_pid, status = os.waitpid(pid, os.WNOHANG if tag == Tag.POLL else 0)
            channel.send_frame(Tag.DONE, pack_words([status] if exited_pid else []))
            continue
        child_pid = os.fork()
        if child_pid == 0:
            connection.detach()
            confine_child(channel, descriptors, server_pid)
            return
        for descriptor in descriptors:
            os.close(descriptor)
        channel.send_frame(Tag.DONE, pack_words([child_pid]))


def confine_child(channel: Channel, descriptors: list[int], server_pid: int) -> None:
    """An exception here ends the process before it has received any solution."""
    child_channel, output, directory, landlock_ruleset = descriptors
    os.dup2(child_channel, CHANNEL_DESCRIPTOR)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    call_libc("prctl", PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != server_pid:
        sys.exit()

    os.fchdir(directory)
    # `python -m` put the server's working directory first in the module path.
    sys.path[0] = os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    call_libc("syscall", SYS_LANDLOCK_RESTRICT_SELF, landlock_ruleset, 0)
    os.closerange(CHANNEL_DESCRIPTOR + 1, MAX_DESCRIPTORS)

    _, payload = next(channel.receive_frames())
    reader = WordReader(payload)
    for _ in range(reader.read_word()):
        instructions = reader.read_array()
        program = FilterProgram(len(instructions), instructions.tobytes())
        address = ctypes.addressof(program)
        call_libc("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, address)

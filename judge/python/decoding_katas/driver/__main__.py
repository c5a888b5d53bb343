"""Usage: python -m decoding_katas.driver numpy|torch [--fork-server]

The channel is on descriptor 3 or, on Windows, on standard input.
"""

import gc
import os
import sys

from .protocol import CHANNEL_DESCRIPTOR, Channel, Tag


def open_channel() -> Channel:
    if sys.platform == "win32":
        descriptor = os.dup(0)
        # A solution that calls `input` must not read a request.
        with open(os.devnull, "rb") as null_device:
            os.dup2(null_device.fileno(), 0)
    else:
        descriptor = CHANNEL_DESCRIPTOR
    return Channel(
        os.fdopen(descriptor, "rb"), os.fdopen(descriptor, "wb", closefd=False)
    )


def main() -> None:
    channel = open_channel()
    # The imports create objects that live as long as the process, and almost no garbage.
    gc.disable()
    try:
        from .backend import create_backend
        from .server import serve_requests

        backend = create_backend(sys.argv[1])
    except ImportError as error:
        channel.send_error(Tag.INVALID, [0], str(error))
        return
    # A collection in a forked child would otherwise copy every page that holds an object.
    gc.freeze()
    gc.enable()
    if "--fork-server" in sys.argv:
        from .fork_server import serve_fork_requests

        serve_fork_requests(channel)
        del sys.argv[2:]
        backend.reseed_global_generators()
    serve_requests(channel, backend)


if __name__ == "__main__":
    main()

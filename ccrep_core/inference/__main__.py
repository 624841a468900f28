"""The local inference process: `python -m ccrep_core.inference IDLE_MINUTES`.

It listens on a Unix socket in an owner-only folder, or a named pipe on Windows, and both ends
prove that they could read the key on its card.
"""

import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener, answer_challenge, deliver_challenge

import psutil

from ccrep_core.inference.dispatch import Dispatcher
from ccrep_core.inference.registry import Card, current_build, write_card
from ccrep_core.limits import MAX_REQUEST_BYTES


def main(idle_minutes: float) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    key, dispatcher, used = os.urandom(32), Dispatcher(), threading.Event()
    talking: set[Connection] = set()

    def answer(connection: Connection) -> None:
        # The handshake is here, not in accept(), so that a stalled client holds up no other.
        with suppress(OSError, EOFError, AuthenticationError), connection:
            deliver_challenge(connection, key)
            answer_challenge(connection, key)
            connection.send_bytes(dispatcher.handle(connection.recv_bytes(MAX_REQUEST_BYTES)))
        talking.discard(connection)
        used.set()

    def accept(listener: Listener) -> None:
        while True:
            talking.add(connection := listener.accept())
            threading.Thread(target=answer, args=[connection], daemon=True).start()

    with Listener(backlog=256) as listener:
        threading.Thread(target=accept, args=[listener], daemon=True).start()
        started = psutil.Process().create_time()
        write_card(Card(str(listener.address), key, current_build(), os.getpid(), started))
        while used.wait(60 * idle_minutes) or talking:
            used.clear()


if __name__ == "__main__":
    main(float(sys.argv[1]))

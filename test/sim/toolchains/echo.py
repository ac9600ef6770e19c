#!/usr/bin/python3 -I
"""A threaded echo server, its clients, and a child process."""

import os
import socket
import subprocess
import threading
import time

CLIENTS, ROUNDS = 4, 10
listener = socket.create_server(("127.0.0.1", 0))
echoed = [0] * CLIENTS


def serve():
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as lines:
        for line in lines:
            connection.sendall(line)


def converse(index):
    with socket.create_connection(listener.getsockname(), 15) as connection:
        replies = connection.makefile("rb")
        for _ in range(ROUNDS):
            # The replay must repeat both the bytes and the order of the set.
            message = f"{os.urandom(4).hex()} {set('abcdef')}\n".encode()
            connection.sendall(message)
            echoed[index] += replies.readline() == message
            time.sleep(0.001)
        replies.close()


threads = [threading.Thread(target=serve) for _ in range(CLIENTS)]
threads += [
    threading.Thread(target=converse, args=(i,)) for i in range(CLIENTS)
]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert echoed == [ROUNDS] * CLIENTS, echoed
assert subprocess.check_output(["cat"], input=b"child") == b"child"
print(echoed)
print("done")

"""Makes many small calls, and writes how long that took for the benchmark."""
import json
import struct
import sys
import time
import zlib


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


start: float = time.monotonic()
for _ in range(4):
    fib(29)
    zlib.compress(json.dumps([{"a": i} for i in range(60000)]).encode())
with open(sys.argv[1], "wb") as times:
    times.write(struct.pack("dd", time.monotonic() - start, time.process_time()))

"""Spends known CPU time in known functions. Each argument names a part to run."""
import asyncio
import ctypes
import os
import sys
import threading
import time


def spin(ms):
    end = time.thread_time() + ms / 1000
    while time.thread_time() < end:
        for i in range(5000): i * i  # the hot line


class Größe:
    def __init__(self):
        spin(100)


def 函数():
    yield Größe()


def names():
    sum(1 for _ in 函数())


def compare(a, b):
    spin(100)
    return 0


def callback():
    ctypes.CDLL("./through.so").through_c(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int)(compare))


def reuse():
    """Each function's code takes the place of the last one's."""
    for i in range(40):
        space = {"spin": spin}
        exec(f"def in_{i}(): spin(4)\ndef out_{i}(): in_{i}()\nout_{i}()", space)
        space.clear()


def in_worker():
    spin(100)


def workers():
    if not os.fork():
        in_worker()
        os._exit(0)
    os.wait()
    thread = threading.Thread(target=in_worker)
    thread.start()
    thread.join()


def deep(left=3000):
    sys.setrecursionlimit(5000)
    return deep(left - 1) if left else spin(100)


async def tidy():
    try:
        await asyncio.sleep(100)
    finally:
        spin(100)


async def request():
    await tidy()


def cancel():
    async def main():
        task = asyncio.ensure_future(request())
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
    asyncio.run(main())


def twins():
    """Two files have one name."""
    for folder in "ab":
        exec(compile("def twin(): spin(100)\ntwin()", f"/srv/{folder}/util.py", "exec"), {"spin": spin})


def nap():
    time.sleep(0.3)


def hold_lock():
    """Sleeps in C with the interpreter's lock, which the main thread then waits for."""
    time.sleep(0.05)
    ctypes.PyDLL(None).sleep(120)


def want_lock():
    threading.Thread(target=hold_lock, daemon=True).start()
    while True:
        time.sleep(0.01)


def child():
    os.system("./spinner")


def native():
    os.execv("./spinner", ["spinner"])


for part in sys.argv[1:]:
    globals()[part]()
print("finished", flush=True)

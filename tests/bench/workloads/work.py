"""Parses, sorts and compresses for the number of seconds given."""
import json
import random
import sys
import time
import zlib

end: float = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    text: str = json.dumps({str(key): random.random() for key in range(2000)})
    zlib.compress(repr(sorted(json.loads(text).values())).encode())

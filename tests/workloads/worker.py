"""Holds MEGABYTES of memory, and adds a byte to NAME.ticks for as long as it runs.

Usage: worker.py NAME [MEGABYTES] [stubborn]
"""
import os, signal, sys, time

name = sys.argv[1]
held = bytearray(b"x") * (int(sys.argv[2]) << 20 if len(sys.argv) > 2 else 0)
if "stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
with open(name + ".pid", "w") as file:
    file.write(str(os.getpid()))
with open(name + ".ticks", "ab", buffering=0) as ticks:
    for _ in range(20000):
        ticks.write(b".")
        time.sleep(0.01)

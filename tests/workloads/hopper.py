"""Ignores TERM, and keeps handing itself on to a new child. It gives up after a minute."""
import os, signal, time

signal.signal(signal.SIGTERM, signal.SIG_IGN)
ticks = os.open("hopper.ticks", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
end = time.monotonic() + 60
while time.monotonic() < end:
    os.write(ticks, b".")
    if os.fork():
        os._exit(0)
    time.sleep(0.002)

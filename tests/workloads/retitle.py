"""Overwrites its command line with TITLE, as setproctitle does, and waits."""
import ctypes, os, sys, time

fields = open("/proc/self/stat").read().rsplit(")", 1)[1].split()
start, end = int(fields[45]), int(fields[46])
ctypes.memmove(start, sys.argv[1].encode().ljust(end - start, b"\0"), end - start)
open("retitled.pid", "w").write(str(os.getpid()))
time.sleep(200)

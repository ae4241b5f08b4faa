"""Leaves a process on each PID given, or on any pid for 0: an orphan that leads a session and has a child.

All of them block every signal, so the kernel keeps a record of any that is sent. Their pids are printed.
Only for a private PID namespace, whose next pid it sets.
"""
import os, signal, sys

signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
for pid in map(int, sys.argv[1:]):
    if pid:
        with open("/proc/sys/kernel/ns_last_pid", "w") as last:
            last.write(str(pid - 1))
    ready, done = os.pipe()
    if os.fork() == 0:
        os.setsid()
        os.fork()
        os.write(1, b"%d\n" % os.getpid())
        os.closerange(0, 3)
        os.execvp("sleep", ["bystander", "9999"])
    os.close(done)
    os.read(ready, 1)

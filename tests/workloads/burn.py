"""Uses SECONDS of CPU time, and ends."""
import sys, time

while time.process_time() < float(sys.argv[1]):
    pass

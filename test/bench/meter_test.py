"""The meter counts the processes that a sum over a process tree would miss."""

import sys
import tempfile
import time
import unittest
from pathlib import Path

from meter import Meter

# One orphan ends and one stays. Each of them and their parent burn 0.1 s.
ORPHANS = """
import os, signal, time
def burn():
    while time.process_time() < 0.1:
        pass
done, hold = os.pipe(), os.pipe()
for stays in (False, True):
    if os.fork() == 0:
        if os.fork() == 0:
            burn()
            os.close(done[1])
            os.close(hold[1])
            if stays:
                os.read(hold[0], 1)
        os._exit(0)
    os.wait()
os.close(done[1])
os.read(done[0], 1)
burn()
signal.signal(signal.SIGTERM, lambda *_: os._exit(7))
print("ready", flush=True)
time.sleep(60)
"""


class Orphans(unittest.TestCase):
    def test_living_and_dead_ones_count_once(self) -> None:
        log = Path(self.enterContext(tempfile.TemporaryDirectory()), "log")
        meter = Meter([sys.executable, "-S", "-c", ORPHANS], {}, log)
        while "ready" not in log.read_text() and not meter.has_ended():
            time.sleep(0.02)
        seconds = meter.seconds()
        self.assertEqual(meter.stop(), 7)
        self.assertAlmostEqual(seconds, 0.32, delta=0.06)

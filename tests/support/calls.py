"""Functions for other processes to import and call."""

import itertools
import os
import signal
import time
from pathlib import Path

from labelkit import InputError


def behave(how):
    if how == "refuse":
        raise InputError("Refused.")
    if how == "slip":
        return 1 / 0
    if how.endswith("die once") and not Path(how).exists():
        Path(how).touch()
        how = "die"
    if how == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "spin":
        sum(itertools.count())  # No signal handler runs inside this.
    if how == "linger":
        time.sleep(600)
    return "done"


def analyse(path, content):
    return behave(content.decode())

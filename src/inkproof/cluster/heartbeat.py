"""End a TrainJob's nodes once the pipeline step that started them is gone.

Kubeflow does not pass SIGTERM on to a step, and a terminated workflow is not deleted. So the step cannot clean up, and
ownership alone frees nothing. Instead it keeps writing the time to the bucket, and the nodes stop when that goes stale.
"""

import logging
import os
import signal
import threading
import time
from contextlib import suppress

import psutil

from inkproof.cluster.bucket import Bucket
from inkproof.errors import InputError, Outage

log = logging.getLogger(__name__)

# In seconds. A step that is pre-empted has this long to come back.
INTERVAL, STALE_AFTER = 30, 15 * 60


class Heartbeat:
    """A file in the bucket that holds the time at which a training's step was last alive."""

    def __init__(self, bucket: Bucket, training: str) -> None:
        self.bucket, self.name, self._written = bucket, f"checkpoints/{training}.alive", -float(INTERVAL)

    def beat(self) -> None:
        """Write the time, unless that was done lately."""
        if time.time() - self._written >= INTERVAL:
            with suppress(InputError, Outage):
                self.bucket.write(self.name, str(now := time.time()).encode())
                self._written = now

    def remove(self) -> None:
        """Delete the file once the training is over."""
        self.bucket.delete(self.name)

    def is_stale(self) -> bool:
        """Return whether the step has been silent for too long. If S3 does not answer, that is not known."""
        with suppress(InputError, Outage):
            if written := self.bucket.read(self.name):
                return time.time() - float(written) > STALE_AFTER
        return False

    def stop_when_stale(self) -> None:
        """Watch in the background, and then end this process with all that it started."""

        def watch() -> None:
            stale_readings = 0
            while stale_readings < 3:  # after an outage of S3, the step needs time to write again
                time.sleep(INTERVAL)
                stale_readings = stale_readings + 1 if self.is_stale() else 0
            log.error("The pipeline run that started this training is gone, so it stops. The next run resumes it.")
            for child in psutil.Process().children(recursive=True):
                child.kill()
            os.kill(os.getpid(), signal.SIGKILL)

        threading.Thread(target=watch, daemon=True).start()

"""The program that `torchrun` starts in a pod: the train stage, with its checkpoints copied to the bucket."""

import logging
import sys
from pathlib import Path

from inkproof import process
from inkproof.cluster.bucket import Bucket
from inkproof.errors import InputError, Outage
from inkproof.pipeline import stages
from inkproof.pipeline.table import Job
from inkproof.settings import load_params
from inkproof.workspace import paths

log = logging.getLogger("inkproof")


def main(dataset: str, model: str, commit: str, checkpoint: str) -> None:
    """Run the train stage, uploading each checkpoint under the name `checkpoint`."""
    process.set_up()
    settings, bucket = load_params(paths.PARAMS)[dataset], Bucket()

    def upload(path: Path) -> None:
        try:
            bucket.write(checkpoint, path.read_bytes())
        except (InputError, Outage) as error:
            log.warning("This checkpoint was not saved, and training goes on. %s", error)

    stages.run(Job("train", dataset, model), settings, commit=commit, on_checkpoint=upload)


if __name__ == "__main__":
    main(*sys.argv[1:])

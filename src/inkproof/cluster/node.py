"""The program that each node of a TrainJob runs."""

import sys
from base64 import b64decode

from inkproof.cluster.pod import opened
from inkproof.cluster.revision import Revision


def main(revision: str, dataset: str, model: str, gpus: str) -> None:
    """Train one model as a node, at a revision that is given in base64."""
    with opened(Revision.model_validate_json(b64decode(revision)), dataset) as pod:
        pod.heartbeat(model).stop_when_stale()
        pod.train(model, int(gpus))


if __name__ == "__main__":
    main(*sys.argv[1:])

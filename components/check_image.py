"""Build the CPU image with buildah, and run the compiled command of `fetch` in it.

It runs under a user id that the image does not know, and that can write to /tmp alone.

python -m components.check_image [OPTIONS OF `buildah build`]
"""

import json
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[1]
IMAGE = "localhost/inkproof:check"
STRANGER = 54321
WORKSPACE = """
    git config --global user.name check && git config --global user.email check@example.invalid &&
    inkproof init workspace && cd workspace && dvc remote add --default store s3://bucket/folder && git add --all &&
    git commit --quiet --message check
"""
TRAINING = (
    "sed -i 's/writers: 120/writers: 12/; s/steps: 200/steps: 4/' params.yaml && git commit -qam small && dvc repro"
)


def buildah(*arguments: str) -> str:
    return subprocess.run(["buildah", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def compiled_fetch(out: str) -> list[str]:
    pipeline, _ = YAML(typ="safe").load_all(ROOT / "pipelines/inkproof.yaml")
    container = pipeline["deploymentSpec"]["executors"]["exec-fetch"]["container"]
    artifact = {"name": "fetched", "uri": f"{out}/fetched", "type": {"schemaTitle": "system.Dataset"}}
    given = {
        "inputs": {
            "parameterValues": {"repository": f"{out}/workspace", "revision": "HEAD", "folder": ".", "gpus": "0"}
        },
        "outputs": {
            "parameters": {name: {"outputFile": f"{out}/{name}"} for name in ("Output", "one_gpu")},
            "artifacts": {"fetched": {"artifacts": [artifact]}},
            "outputFile": f"{out}/result.json",
        },
    }
    return [json.dumps(given) if word == "{{$}}" else word for word in container["command"] + container["args"]]


def main(options: list[str]) -> None:
    build = ["buildah", "build", "--file=components/Dockerfile", "--build-arg=FLAVOUR=cpu", f"--tag={IMAGE}"]
    subprocess.run([*build, *options, "."], cwd=ROOT, check=True)
    container = buildah("from", "--pull-never", IMAGE)

    def run(*command: str) -> str:
        return buildah("run", f"--user={STRANGER}:0", container, "--", *command)

    try:
        run("sh", "-ec", WORKSPACE)
        run(*compiled_fetch(home := run("pwd")))
        user, datasets = run("id", "-u"), json.loads(run("cat", f"{home}/result.json"))["parameterValues"]["Output"]
        run("sh", "-ec", f"cd workspace && {TRAINING}")
        torch = run("python", "-c", "import torch, inkproof.pipeline.stages.train; print(torch.__version__)")
        backbone = "from inkproof.models.pretrained import BACKBONE as b, download as d"
        run("env", "HF_HUB_OFFLINE=1", "python", "-c", f"{backbone}; d(b)")
        size = run("du", "--summarize", "--human-readable", "/opt/inkproof").split()[0]
    finally:
        buildah("rm", container)
    print(f"As user {user}, fetch found {datasets}. torch {torch}; the environment takes {size}.")
    if datasets != ["demo"]:
        sys.exit("That is not as it should be.")


if __name__ == "__main__":
    main(sys.argv[1:])

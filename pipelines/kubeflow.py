"""A Kubeflow Pipelines server. Whatever is asked twice is made once, for it is known by a hash of its content."""

import json
import logging
import os
import re
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import kfp
from kfp.client import ServiceAccountTokenVolumeCredentials
from kfp_server_api import V2beta1Pipeline

from inkproof.errors import InputError
from inkproof.files import digest, file_digest
from pipelines.compiled import COMMITTED
from pipelines.cron import for_kubeflow
from pipelines.parameters import Parameters

log = logging.getLogger("inkproof")

NAME = "inkproof"  # of the pipeline and the experiment
POLL_SECONDS = 10
OLDEST_SERVER = (2, 16)
_ENDED = ("SUCCEEDED", "SKIPPED", "FAILED", "CANCELED")


class Kubeflow:
    def __init__(self, host: str, namespace: str, service_account: str, ca_file: str | None) -> None:
        self.namespace, self.service_account = namespace, service_account
        token_file = os.environ.get("KUBEFLOW_TOKEN_FILE")
        self.client = kfp.Client(
            host,
            namespace=namespace,
            ssl_ca_cert=ca_file,
            existing_token=os.environ.get("KUBEFLOW_TOKEN"),
            credentials=token_file and ServiceAccountTokenVolumeCredentials(token_file),
            cookies=os.environ.get("KUBEFLOW_COOKIE"),
        )
        self.experiment = self.client.create_experiment(NAME, namespace=namespace).experiment_id
        if not self.experiment:
            raise InputError(f"{host} did not answer as Kubeflow Pipelines: is the address right, and the login fresh?")

    @cached_property
    def version(self) -> dict[str, str]:
        """The ids of the committed YAML, uploaded if need be."""
        self._check_server_version()
        pipeline = self.client.get_pipeline_id(NAME, self.namespace)
        if pipeline is None:
            wanted = V2beta1Pipeline(name=NAME, display_name=NAME, namespace=self.namespace)
            pipeline = self.client.pipelines.pipeline_service_create_pipeline(wanted).pipeline_id
        name = f"{NAME}-{file_digest(COMMITTED)[:12]}"
        found = self.client.list_pipeline_versions(pipeline, filter=_named(name)).pipeline_versions
        version = found[0] if found else self.client.upload_pipeline_version(str(COMMITTED), name, pipeline)
        log.info("Pipeline version %s", name)
        return {"pipeline_id": pipeline, "version_id": version.pipeline_version_id}

    def submit(self, parameters: Parameters, join: bool) -> str:
        """The run's id. With `join`, that of the same run if it is still under way."""
        request = self._request(parameters)
        name = f"{NAME}-{digest(request)[:12]}"
        if others := [run for run in self._under_way() if run.state != "CANCELING"]:
            same = [run for run in others if run.display_name == name]
            if not (same and join):
                raise InputError(
                    f"run {(same or others)[0].run_id} is under way, and two would train the same models: wait for it"
                    + (" with --join (it has not seen commits since its start)" if same else "")
                    + ", or terminate it"
                )
            run = same[0]
        else:
            run = self.client.run_pipeline(job_name=name, **request)
        log.info("Run %s", run.run_id)
        return str(run.run_id)

    def wait(self, run: str) -> str:
        """How it ended. The SDK's own wait never returns from a cancelled run."""
        while (state := self.client.get_run(run).state) not in _ENDED:
            time.sleep(POLL_SECONDS)
        return str(state)

    def schedules(self, name: str | None = None) -> list[Any]:
        found = self._all(self.client.list_recurring_runs, "recurring_runs")
        return [schedule for schedule in found if name in (None, schedule.display_name)]

    def schedule(self, name: str, crontab: str, parameters: Parameters, update: bool) -> None:
        """Kubeflow cannot change a schedule. The new one is made first, so that a refusal leaves the old."""
        cron, request, present = for_kubeflow(crontab), self._request(parameters), self.schedules(name)
        description = f"{' '.join(crontab.split())} ({digest(cron, request)[:12]})"
        outdated = [schedule for schedule in present if schedule.description != description]
        if update and not present:
            raise InputError(f"there is no schedule {name!r}: use `schedule create`")
        if outdated and not update:
            raise InputError(
                f"the schedule {name!r} exists, with another time, pipeline or parameters: use `schedule update`"
            )
        replaced = {schedule.recurring_run_id for schedule in outdated}
        if replaced and any(run.recurring_run_id in replaced for run in self._under_way()):
            raise InputError(f"a run of {name!r} is under way, and the next could overlap it: wait, or terminate it")
        if len(outdated) == len(present):
            enabled = all(schedule.status != "DISABLED" for schedule in outdated)
            timing = {"cron_expression": cron, "no_catchup": True, "max_concurrency": 1, "enabled": enabled}
            self.client.create_recurring_run(job_name=name, description=description, **timing, **request)
        self.delete(outdated)

    def delete(self, schedules: list[Any]) -> None:
        for schedule in schedules:
            self.client.delete_recurring_run(schedule.recurring_run_id)

    def _check_server_version(self) -> None:
        """An older server would drop the pods' Secrets and placement without a word."""
        # The SDK's own model of this answer leaves out the tag.
        health = self.client._healthz_api.healthz_service_get_healthz(_preload_content=False)
        tag = str(json.loads(health.data).get("tag_name"))
        if not (match := re.match(r"v?(\d+)\.(\d+)", tag)):
            log.warning("The server does not say its version. It must be Pipelines %d.%d or later.", *OLDEST_SERVER)
        elif (int(match[1]), int(match[2])) < OLDEST_SERVER:
            raise InputError(
                "the server is Pipelines {}, and this pipeline needs {}.{} or later".format(tag, *OLDEST_SERVER)
            )

    def _request(self, parameters: Parameters) -> dict[str, Any]:
        place = {"experiment_id": self.experiment, "service_account": self.service_account or None}
        return place | self.version | {"params": parameters.arguments()}

    def _under_way(self) -> list[Any]:
        return [run for run in self._all(self.client.list_runs, "runs") if run.state not in _ENDED]

    def _all(self, list_page: Callable[..., Any], field: str) -> list[Any]:
        found: list[Any] = []
        token = ""
        while True:
            page = list_page(page_token=token, page_size=100, experiment_id=self.experiment)
            found += getattr(page, field) or []
            if not (token := page.next_page_token):
                return found


def _named(name: str) -> str:
    return json.dumps({"predicates": [{"operation": "EQUALS", "key": "display_name", "stringValue": name}]})

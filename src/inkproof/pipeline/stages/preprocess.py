"""Preprocess a raw dataset into one array, and audit every file."""

import logging
import shutil

from inkproof.data import audit
from inkproof.data.importers.source import IMAGE_SUFFIXES, open_source
from inkproof.data.manifest import MANIFEST, ORIGIN, read_manifest, read_origin
from inkproof.data.prepared import AUDITED, IMAGES, STATISTICS_FILE
from inkproof.data.tables import write_table
from inkproof.errors import InputError, some
from inkproof.files import replacing, write_json
from inkproof.imaging.statistics import STATISTICS
from inkproof.pipeline.pointers import check_matches_pointer
from inkproof.pipeline.table import Job
from inkproof.process import naming_people
from inkproof.settings import Settings
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(job: Job, settings: Settings) -> None:
    """Run the stage."""
    dataset, profile = job.dataset, job.variant
    check_matches_pointer(dataset)
    raw, out = paths.raw(dataset), paths.processed(dataset, profile)
    origin, manifest = read_origin(raw), read_manifest(raw)
    with open_source(raw) as source:
        if unlisted := sorted(set(source.named(IMAGE_SUFFIXES)) - set(manifest.path)):
            raise InputError(f"{raw / MANIFEST} does not list {some(unlisted)}: add images with `import --append`")

    with replacing(out / IMAGES) as array:
        outcomes = audit.preprocess_all(raw, manifest, settings.preprocess[profile], array)
        table = audit.judge(manifest, outcomes, settings.audit, origin.layout)
        write_table(out / AUDITED, table)
        write_table(out / STATISTICS_FILE, outcomes[STATISTICS])
        summary = audit.summarise(table) | {"stray_files": origin.stray_files}
        log.info(
            ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in summary.items() if "share" not in name)
        )
        if faults := audit.unusable(table):
            naming_people.warning("Left out: %s. All are listed in %s", faults, out / AUDITED)
        if summary["unusable_share"] > settings.audit.max_unusable:
            (out / IMAGES).unlink(missing_ok=True)
            raise InputError(
                f"{summary['unusable_share']:.1%} of {raw} is unusable, and audit.max_unusable "
                f"allows {settings.audit.max_unusable:.1%}; {out / AUDITED} gives each file's cause"
            )
    shutil.copyfile(raw / ORIGIN, out / ORIGIN)
    write_json(paths.audit(dataset, profile), summary)

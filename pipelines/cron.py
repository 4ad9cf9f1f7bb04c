"""Translate a crontab's five fields into the six that Kubeflow reads."""

import re

from croniter import CroniterError, croniter

from inkproof.errors import InputError


def for_kubeflow(crontab: str) -> str:
    """Return the schedule with a field for seconds first, and with lists of numbers, since Kubeflow has no Sunday 7."""
    texts = crontab.lower().split()
    if len(texts) != 5:
        raise InputError(f"{crontab!r} is not five cron fields: minute, hour, day of the month, month, day of the week")
    # Crons disagree on backward ranges, on `5/10`, on steps of an hour or more, and on words such as `L`.
    backward = any(int(first) > int(last) > 0 for first, last in re.findall(r"(\d+)-(\d+)", crontab))
    if backward or re.search(r"(^|[ ,])\d+/|/([6-9]\d|\d{3})|[#?@]|\b\d*[lhrw]\b", " ".join(texts)):
        raise InputError(f"{crontab!r} is not plain cron: use numbers, names, lists, rising ranges, * or */N")
    try:
        values, _ = croniter.expand(" ".join(texts))
        if texts[-1].startswith("*"):  # otherwise a day of the week is enough
            croniter(" ".join(texts)).get_next()
    except CroniterError as error:
        raise InputError(f"{crontab!r} would never run: {error}") from error
    # A leading star stays: both crons then ask for the day of the month and of the week, and otherwise for either.
    fields = (
        text if re.fullmatch(r"\*(/\d+)?", text) else ",".join(map(str, own)).replace("*", whole)
        for text, own, whole in zip(texts, values, ("0-59", "0-23", "1-31", "1-12", "0-6"), strict=True)
    )
    return " ".join(["0", *fields])

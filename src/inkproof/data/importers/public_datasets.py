"""The public datasets: how their files are named, and how the papers divide their writers."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from inkproof.config import FORGED, GENUINE
from inkproof.data.labels import label_of
from inkproof.data.manifest import Entry


@dataclass(frozen=True)
class PublicDataset:
    """The naming of a public dataset's files, and its paper's split if we follow one."""

    short_name: str
    pattern: str  # matches the end of a path without its extension, in any letter case
    read: Callable[[str, re.Match[str]], Entry]
    people: tuple[int, int, int] | None = None  # of each split; a fifth of the paper's training side validates
    distinctive: bool = True  # whether its genuine files' names alone could hardly be a user's own

    def entries(self, paths: list[str]) -> list[Entry]:
        """Return the paths named as in this dataset, or none if their folders tell another story."""
        matcher = re.compile(rf"(?:^|/){self.pattern}\.\w+$", re.IGNORECASE)
        found = [self.read(path, match) for path in paths if (match := matcher.search(path))]
        homes = {(posixpath.dirname(entry.path), entry.writer, entry.label, entry.forgery_kind) for entry in found}
        scattered = len(homes) > len({home[1:] for home in homes})
        misfiled = any(label_of(posixpath.basename(folder)) not in (None, label) for folder, _, label, _ in homes)
        labels = {entry.label for entry in found}
        telling = self.distinctive or (FORGED in labels if self.people else len(labels) == 2)
        return found if telling and not scattered and not misfiled else []


def _by_groups(path: str, match: re.Match[str]) -> Entry:
    """Read a name whose pattern has the group `writer`, and `forged` on forgeries alone."""
    return Entry.of(path, str(int(match["writer"])), FORGED if match["forged"] else GENUINE)


def _signer_and_owner(path: str, match: re.Match[str]) -> Entry:
    return Entry.of(path, str(int(match["writer"])), GENUINE if match["signer"] == match["writer"] else FORGED)


def _hansig(path: str, match: re.Match[str]) -> Entry:
    return Entry.of(path, f"{match['hand']}-{match['name']}", FORGED if match["forged"] else GENUINE, match["hand"])


def _bhsig(path: str, match: re.Match[str]) -> Entry:
    # The folder gives the writer: Hindi's 123 holds files named after 124.
    writer = str(int(match["folder"] or match["writer"]))
    return Entry.of(path, writer, GENUINE if match["label"].upper() == "G" else FORGED)


def _utsig(path: str, match: re.Match[str]) -> Entry:
    kind = (match["kind"] or "").lower()
    return Entry.of(path, str(int(match["writer"])), FORGED if kind else GENUINE, forgery_kind=kind)


def _chisig(path: str, match: re.Match[str]) -> Entry:
    forged = int(match["id"]) > 100
    hand = int(match["id"]) - 100 * forged
    return Entry.of(path, f"{match['name']}-{hand}", FORGED if forged else GENUINE, person=str(hand))


_BHSIG = r"(?:(?P<folder>\d+)/)?{}-S-(?P<writer>\d+)-(?P<label>[GF])-\d+"
_CEDAR = r"(?:original|(?P<forged>forgeries))_(?P<writer>\d+)_\d+"
_UTSIG = r"(?:Genuine|Forgery/(?P<kind>Skilled|Simple|Opposite Hand))/(?P<writer>\d+)/\d+"
# Any name that is not ASCII, since an archive may have garbled the Chinese.
_CHISIG = r"(?P<name>[^/-]*[^\x00-\x7f][^/-]*)-(?P<id>1?\d?\d|200)-\d+"
_SIGNER_AND_OWNER = r"(?:real|genuines?|forge[ds]?|forgeries)/(?:NFI-)?(?P<signer>\d{3})\d\d(?P<writer>\d{3})"
_SIGCOMP = r"Offline[ _](?:Genuine/|(?P<forged>Forgeries)/\d{4})(?P<writer>\d{3})_\d+"
_GPDS = r"c(?P<forged>f)?-(?P<writer>\d{3,5})-\d\d"
_MCYT = r"(?:\d{4}_)?(?P<writer>\d{4})(?:v|(?P<forged>f))\d\d"
_HANSIG = r"(?:original|(?P<forged>forgery))_w(?P<hand>\d+)_(?P<name>\d+)_\d+"

PUBLIC_DATASETS = {
    "CEDAR": PublicDataset("cedar", _CEDAR, _by_groups, (40, 10, 5)),
    "BHSig260 Bengali": PublicDataset("bhsig-b", _BHSIG.format("B"), _bhsig, (40, 10, 50)),
    "BHSig260 Hindi": PublicDataset("bhsig-h", _BHSIG.format("H"), _bhsig, (80, 20, 60)),
    "UTSig": PublicDataset("utsig", _UTSIG, _utsig, (48, 12, 55), distinctive=False),
    "ChiSig": PublicDataset("chisig", _CHISIG, _chisig, (12, 4, 4), distinctive=False),
    "signer, sample and owner": PublicDataset("nfi", _SIGNER_AND_OWNER, _signer_and_owner, distinctive=False),
    "SigComp": PublicDataset("sigcomp", _SIGCOMP, _by_groups),
    "GPDS": PublicDataset("gpds", _GPDS, _by_groups, distinctive=False),
    "MCYT": PublicDataset("mcyt", _MCYT, _by_groups, distinctive=False),
    "HanSig": PublicDataset("hansig", _HANSIG, _hansig),
}

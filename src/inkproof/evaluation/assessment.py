"""Everything that is measured of a trained network on its own dataset."""

from typing import Any, NamedTuple

import pandas as pd

from inkproof.data.pairs import RANDOM, SKILLED
from inkproof.data.prepared import Prepared
from inkproof.data.splits import TEST, VALIDATION
from inkproof.evaluation import shortcuts
from inkproof.evaluation.decision import Rules
from inkproof.evaluation.protocol import choose_threshold, encode_split, figures, score_split
from inkproof.evaluation.trials import REPORTED_REFERENCES, fused_trials, sittings, verdict_figures
from inkproof.models.base import SignatureModel


class Assessment(NamedTuple):
    metrics: dict[str, Any]
    scored: dict[str, pd.DataFrame]  # by split


def assess(network: SignatureModel, data: Prepared, threshold: float, rules: Rules, resamples: int) -> Assessment:
    """`threshold` is the validation writers'. The papers' protocol replaces it with the test writers' own."""
    scored, everyone, stranger_eers = {}, {}, {}
    for split in (VALIDATION, TEST):
        encoded = encode_split(network, data, split)
        scored[split] = score_split(encoded, data, split)
        everyone[split] = list(sittings(encoded, data.images_of(split)))
        stranger_eers[split] = shortcuts.stranger_eer(encoded, data, split)
        del encoded  # before the next split's are made

    def threshold_of(trials: dict[str, pd.DataFrame]) -> float:
        if data.protocol == "strict":
            return choose_threshold(trials[VALIDATION])
        test = trials[TEST]
        return choose_threshold(test[test.kind != RANDOM] if (test.kind == SKILLED).any() else test)

    threshold = threshold if data.protocol == "strict" else threshold_of(scored)
    metrics: dict[str, Any] = {"protocol": data.protocol, "threshold": threshold}
    for split in scored:
        metrics[split] = figures(scored[split], threshold, resamples) | {
            "verdicts": verdict_figures(everyone[split], rules) if rules.own else {},
            "stranger_eer": stranger_eers[split],
            "cues": shortcuts.cue_figures(data, split, resamples),
        }
    for count in REPORTED_REFERENCES[1:]:
        trials = {split: fused_trials(each, count, rules.own) for split, each in everyone.items()}
        if all(len(each) for each in trials.values()):
            own_threshold = threshold_of(trials)
            for split, each in trials.items():
                metrics[split][f"references_{count}"] = figures(each, own_threshold, resamples)
    return Assessment(metrics, scored)

"""Measure a trained model on its own dataset's validation and test writers."""

import pandas as pd

from inkproof.bundle.saved import SavedModel
from inkproof.calibration.fitting import fused_trials
from inkproof.calibration.portable import rules_of
from inkproof.calibration.trials import REPORTED_REFERENCES, score_writers
from inkproof.data.pairs import RANDOM, SKILLED
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import TEST, VALIDATION
from inkproof.evaluation import shortcuts
from inkproof.evaluation.backtest import verdict_figures
from inkproof.evaluation.protocol import choose_threshold, encode_split, figures, score_split
from inkproof.evaluation.results import Evaluation, SplitFigures


def assess(model: SavedModel, data: PreparedDataset, resamples: int) -> tuple[Evaluation, dict[str, pd.DataFrame]]:
    """Return the model's figures, and each split's scored pairs.

    The threshold is the model's own, from the validation writers. The papers' protocol takes the test writers' instead.
    """
    scored, writers, stranger_eers, rules = {}, {}, {}, rules_of(model)
    for split in (VALIDATION, TEST):
        encoded = encode_split(model.network, data, split)
        scored[split] = score_split(encoded, data, split)
        writers[split] = list(score_writers(encoded, data.images_of(split)))
        stranger_eers[split] = shortcuts.stranger_eer(encoded, data, split)
        del encoded  # before the next split's are made

    def threshold_of(trials: dict[str, pd.DataFrame]) -> float:
        if data.protocol == "strict":
            return choose_threshold(trials[VALIDATION])
        test = trials[TEST]
        return choose_threshold(test[test.kind != RANDOM] if (test.kind == SKILLED).any() else test)

    threshold = model.card.thresholds.equal_error if data.protocol == "strict" else threshold_of(scored)
    splits = {
        split: SplitFigures(
            **dict(figures(scored[split], threshold, resamples)),
            verdicts=verdict_figures(writers[split], rules) if rules.own else {},
            stranger_eer=stranger_eers[split],
            cues=shortcuts.cue_figures(data, split, resamples),
        )
        for split in scored
    }
    for count in REPORTED_REFERENCES[1:]:
        trials = {split: fused_trials(each, count, rules.own) for split, each in writers.items()}
        if all(len(each) for each in trials.values()):
            own_threshold = threshold_of(trials)
            for split, each in trials.items():
                setattr(splits[split], f"references_{count}", figures(each, own_threshold, resamples))
    about = {"synthetic": model.card.trained_on.synthetic, "protocol": data.protocol, "threshold": threshold}
    return Evaluation.model_validate(about | splits), scored

"""MSN: Xiong, Cheng, Ren and Zhang, "Attention-based multiple siamese networks with primary representation guiding for
offline signature verification", doi:10.1007/s10032-023-00455-6. Equation numbers are the paper's; docs/model.md lists
where we depart from it.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkproof.config import ModelConfig
from inkproof.models.base import SignatureModel
from inkproof.models.catalog import register
from inkproof.models.streams import CHANNELS, ON_BLACK, ON_WHITE, AttentionKind, conv_modules, difference_weights

HIDDEN = 512
ORIGINAL, INVERSE = ON_WHITE, ON_BLACK
# The (reference, query) branches of the contrastive pairs, by their number.
PAIRS = {
    2: [(ORIGINAL, INVERSE), (INVERSE, ORIGINAL)],
    3: [(ORIGINAL, INVERSE), (INVERSE, INVERSE), (INVERSE, ORIGINAL)],
    4: [(INVERSE, ORIGINAL), (ORIGINAL, ORIGINAL), (ORIGINAL, INVERSE), (INVERSE, INVERSE)],
}
GUIDED = {"none": [], "original": [ORIGINAL], "inverse": [INVERSE], "both": [ORIGINAL, INVERSE]}


class MsnConfig(ModelConfig):
    """The settings of MSN. The defaults are the published model, and the other values its ablations."""

    pairs: Literal[2, 3, 4] = 4
    attention: AttentionKind = "mutual"
    direction: Literal["original_to_inverse", "inverse_to_original"] = "original_to_inverse"
    guiding: Literal["original", "inverse", "both", "none"] = "original"


@register("msn", MsnConfig)
class MSN(SignatureModel):
    """The Multiple Siamese Network: two branches with mutual attention, and a head for each pair of branches."""

    embedding_size = CHANNELS[-1]

    def __init__(self, config: MsnConfig) -> None:
        super().__init__()
        self.guided = GUIDED[config.guiding]
        self.reference_branches, self.query_branches = map(list, zip(*PAIRS[config.pairs], strict=True))
        gated = INVERSE if config.direction == "original_to_inverse" else ORIGINAL
        self.stages = conv_modules(2, config.attention, gated)
        self.guides = nn.ModuleList(nn.Conv2d(CHANNELS[0], channels, 1) for channels in CHANNELS[:-1] if self.guided)
        self.pooled_norms = nn.ModuleList(nn.BatchNorm1d(CHANNELS[-1], affine=False) for _ in (ORIGINAL, INVERSE))
        self.hidden = nn.Linear(2 * CHANNELS[-1], HIDDEN)
        self.output = nn.Linear(HIDDEN, 1)
        self._start_head_as_a_distance()

    def encode(self, ink: Tensor) -> Tensor:
        """Return (images, branches, 128) features."""
        branches, primaries = self.stages[0](1 - ink, ink)  # (4)
        for number, stage in enumerate(self.stages[1:]):
            for branch in self.guided:
                primary = F.interpolate(primaries[branch], branches[branch].shape[2:])
                branches[branch] = branches[branch] + self.guides[number](primary)  # (5)
            branches, _ = stage(*branches)
        means = (x.mean((2, 3), dtype=ink.dtype) for x in branches)  # not in bf16
        pooled = [norm(mean) for norm, mean in zip(self.pooled_norms, means, strict=True)]
        return F.rms_norm(torch.stack(pooled, 1), [self.embedding_size], eps=1e-6)  # (7), normalised

    def compare(self, reference: Tensor, query: Tensor) -> Tensor:
        """Return a logit for each contrastive pair of branches."""
        pairs = torch.cat([reference[:, self.reference_branches], query[:, self.query_branches]], -1)
        logits: Tensor = self.output(self.hidden(pairs).relu())
        return logits.squeeze(-1)

    @torch.no_grad()
    def _start_head_as_a_distance(self) -> None:
        difference = difference_weights(HIDDEN, self.embedding_size)
        self.hidden.weight.copy_(torch.cat([difference, -difference], 1))
        self.hidden.bias.zero_()
        # The logit starts as 8 - 10 * mean|Q(r - q)|: 8 for equal vectors, about -3 for unrelated ones.
        self.output.weight.fill_(-10 / (HIDDEN // 2))
        self.output.bias.fill_(8)

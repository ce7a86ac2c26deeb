"""The running mean of a model's weights. It ranks better than the last weights, and depends less on the seed."""

import copy

import torch

from kelpie_sem.models.base import Model

_RECENCY = 3  # a look counts as its number to this power (Shamir and Zhang, 2013)


class Average:
    """The mean after any epoch is the same, however long training goes on. So early stopping can judge it."""

    def __init__(self, of: Model) -> None:
        self._of = of
        self._looks = 0
        self.model = copy.deepcopy(of, memo={id(of.guidance): of.guidance})

    @torch.no_grad()
    def look(self) -> None:
        """Take the present weights into the mean."""
        self._looks += 1
        share = (_RECENCY + 1) / (_RECENCY + self._looks)
        for mean, present in zip(self.model.state_dict().values(), self._of.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(present, share)

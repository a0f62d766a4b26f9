"""How much less certain a mean is when its values drift slowly, so that even long blocks of them are related.

The blocks' cosine transform shows how their variance is spread over slow and fast waves. The mean is the slowest wave
of all, so its variance is read off spectra of noise plus an AR(1) process, each weighted by how well it fits. This
follows Müller and Watson's low-frequency inference (2017).
"""

from functools import cache

import numpy as np
from scipy import fft, special

from reportgen.records import Array

MEMORIES = (2.5, 5, 10, 20, 40, 80, 160, 320)  # how many times the process fades by 1/e within the period
SLOW_SHARES = (1, 0.99, 0.95, 0.8)  # of the slowest waves' variance
UNRELATED = 0.5  # prior probability that the blocks are
DOUBT = 0.25  # weight of the spectra's disagreement in the degrees of freedom, set by simulating coverage


def widening(influence: Array) -> tuple[Array, Array]:
    """The factor on the standard error, and the degrees of freedom. The last axis has the blocks, in order of time."""
    if influence.shape[-1] < 2:
        return np.full(influence.shape[:-1], np.nan), np.ones(influence.shape[:-1])
    waves = np.square(fft.dct(influence, norm="ortho")[..., 1:])
    count, total = waves.shape[-1], waves.sum(axis=-1, keepdims=True)
    shares = np.divide(waves, total, out=np.full(waves.shape, 1 / count), where=total > 0)
    spectra, log_prior = _spectra(count + 1)
    log_factor = np.log(shares @ (1 / spectra).T)
    weights = special.softmax(log_prior - np.log(spectra).sum(axis=1) / 2 - count / 2 * log_factor, axis=-1)
    mean = (weights * log_factor).sum(axis=-1)
    disagreement = (weights * np.square(log_factor - mean[..., None])).sum(axis=-1)
    return np.exp(mean / 2), 1 / (1 / count + DOUBT * disagreement)


@cache
def _spectra(blocks: int) -> tuple[Array, Array]:
    """Each spectrum's variance in each wave, over that in the mean; and the logarithm of its prior probability."""
    cosines = np.cos(np.arange(1, blocks) * np.pi / blocks)
    spectra = [np.ones(blocks - 1)]
    for memory in MEMORIES:
        kept = np.exp(-memory / blocks)
        in_waves, in_mean = (1 - kept) ** 2 / (1 + kept**2 - 2 * kept * cosines), 1 + np.expm1(-memory) / memory
        spectra += [(slow * in_waves + 1 - slow) / (slow * in_mean + 1 - slow) for slow in SLOW_SHARES]
    others = len(spectra) - 1
    return np.array(spectra), np.log([UNRELATED, *[(1 - UNRELATED) / others] * others])

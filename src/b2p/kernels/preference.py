"""The vector that BPR would learn for a history, found without drawing other items.

Over all other items j, s_j = x·q_j + b_j is close to normal, with a variance v(x), and with a mean
of 0 once the items are centred. The mean of −ln σ(s_i − s_j) is then close to τ ln(1 + e^(−s_i/τ)),
where τ = √(1 + πv/8). So x minimises the convex

    Σ_i τ ln(1 + e^(−s_i/τ)) + ρ‖x‖²/2,   ρ = ridge[0] + n · ridge[1]
"""

import numpy as np

from b2p.kernels.arrays import Floats, Indices, Longs
from b2p.kernels.compiling import kernel
from b2p.kernels.lanes import LANES
from b2p.kernels.vectors import blend, dot

_STEPS = 40
_SOLVED = 1e-4  # of the first squared gradient


@kernel
def preferring(
    offsets: Longs,
    items: Indices,
    table: Floats,
    biases: Floats,
    moments: Floats,
    ridge: tuple[float, float],
    out: Floats,
) -> None:
    """Write x to each row of `out`, which starts as zeros.

    The factors are uncorrelated. `moments` has a row for their variances, one for their covariances
    with the bias, and one that starts with the bias's variance.
    """
    width, one, eighth = table.shape[1], np.float32(1), np.float32(np.pi / 8)
    blocks, size, base = width // LANES, 4 * width, np.int64(table.ctypes.data)
    work = np.zeros((5, width), np.float32)
    trial, slope, downhill, spread, ease = work[0], work[1], work[2], work[3], work[4]
    x = np.int64(work.ctypes.data)
    g, d, s, covariances = x + size, x + 2 * size, x + 3 * size, np.int64(moments[1].ctypes.data)
    for row in range(len(out)):
        n = offsets[row + 1] - offsets[row]
        rho = np.float32(ridge[0] + n * ridge[1])
        for k in range(width):
            trial[k] = downhill[k] = 0
            ease[k] = one / (rho + np.float32(n / 4) * moments[0, k])
        least: float | np.float32 = np.inf
        length, fall, enough = one, np.float32(0), np.float32(0)
        for step in range(_STEPS if n else 0):
            for k in range(width):
                spread[k] = moments[0, k] * trial[k] + moments[1, k]
                slope[k] = rho * trial[k]
            variance = dot(x, s, blocks) + dot(x, covariances, blocks)
            tau = np.sqrt(one + eighth * (variance + moments[2, 0]))
            loss, entropy = 0.5 * dot(x, g, blocks), np.float32(0)
            for p in range(offsets[row], offsets[row + 1]):
                q = base + size * items[p]
                lead = (dot(x, q, blocks) + biases[items[p]]) / tau
                odds = np.exp(-abs(lead))
                miss = (odds if lead > 0 else one) / (one + odds)
                cost = np.log(one + odds) - min(lead, np.float32(0))
                loss += tau * cost
                entropy += cost + lead * miss
                blend(g, one, -miss, q, blocks)
            blend(g, one, entropy * eighth / tau, s, blocks)
            if loss <= least:
                # Barzilai and Borwein's step: the one that would have been best last time.
                curve = fall + dot(g, d, blocks)
                if step and curve > 0:
                    length *= fall / curve
                for k in range(width):
                    out[row, k], downhill[k] = trial[k], -slope[k] * ease[k]
                least, fall = loss, -dot(g, d, blocks)
                enough = enough if step else np.float32(_SOLVED) * fall
                if fall <= enough:
                    break
            else:
                length *= np.float32(0.25)
            for k in range(width):
                trial[k] = out[row, k] + length * downhill[k]

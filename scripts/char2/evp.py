"""What every layer knows of the OpenSSL modules, and of the kernels that measure them through EVP."""

from char2 import params
from char2.isa import LEVELS
from char2.profiles import Profile

FAST_BATCH = 256  # as in openssl/backend.c
_PAPER_OPERATIONS = 1 << 16  # that a cell of the full profile rests on, at least
_PLAIN_CALLS = 2  # in a sample, on a binary curve that no pool serves
_QUICK_CALLS = 8  # the same, on another curve


def served_curves() -> list[str]:
    """All but the Koblitz curves, which Brumley et al. leave out."""
    return [name for name, curve in params.curves().items() if not curve.koblitz]


def batch_size(curve: str, backend: str, isa: str) -> int:
    """How many calls one refill serves, or 0 if they are OpenSSL's own."""
    if backend == "default" or curve not in served_curves():
        return 0
    return LEVELS[isa].lanes if backend == "bitsliced" else FAST_BATCH


def calls_in_sample(curve: str, backend: str, isa: str) -> int:
    """A whole batch, so that every sample holds a refill, and no quantile of the samples can drop it."""
    return batch_size(curve, backend, isa) or (_PLAIN_CALLS if curve in params.curves() else _QUICK_CALLS)


def samples_in_round(op: str, curve: str, backend: str, isa: str, profile: Profile) -> int:
    """An operation that ends in -calls has a sample for each call of two batches."""
    calls = calls_in_sample(curve, backend, isa)
    if op.endswith("-calls"):
        return 2 * calls
    if profile.name == "full":
        return -(-_PAPER_OPERATIONS // (calls * profile.rounds))
    return 1 if batch_size(curve, backend, isa) else profile.repeats

"""How many threads `n_jobs` asks for."""

import os
from functools import lru_cache
from numbers import Integral

import joblib

# More threads than this, beyond the cores, only exhaust the system.
_MAX_SPARE_THREADS = 256


def count_threads(n_jobs: int | None) -> int:
    """`None` is every core that this process may use; -1 is all cores, -2 all but one, ..."""
    cores = _count_cores(os.getpid())
    if n_jobs is None:
        # joblib and Dask tell each worker its share of the cores through this variable.
        share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(cores, int(share) or cores) if share.isdecimal() else cores
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an int other than 0, but got {n_jobs!r}")
    if n_jobs < 0:
        return max(1, cores + 1 + int(n_jobs))
    return min(int(n_jobs), cores + _MAX_SPARE_THREADS)


@lru_cache(maxsize=1)
def _count_cores(process_id: int) -> int:
    """Reading the container's quota takes as long as a small fit, so each process does it once."""
    return int(joblib.cpu_count())

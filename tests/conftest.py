import os

from hypothesis import HealthCheck, settings

# Tests run side by side, and idle BLAS threads would spin on the other test's core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# No deadline, because a first call compiles.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

"""The message of a run that ends with work left."""

from ...storage.sweep_store.spans import union
from ..execution.job import Job
from ..execution.stopping import Stop


def describe_shortfall(jobs: list[Job], stop: Stop | None, *, kept: bool) -> str | None:
    """What is left, why, and how to go on; or None if nothing is."""
    left = [
        f"{job.demand}, " + (f"samples {missing}" if missing else "more samples for its target")
        for job in jobs
        if (missing := union(job.missing().values())) or job.target.aiming
    ]
    if not left:
        return None
    causes = [stop.value] if stop else []
    causes += [cause for job in jobs for cause in job.failures.in_words()]
    remedy = "the rest is stored, and the same command resumes" if kept else "there is no store"
    return f"{'; '.join(causes) or 'shards ended early'}. Left: {'; '.join(left)}; {remedy}"

"""The published numbers of both theories beside ours."""

from typing import NamedTuple

from ...theory import replica, upstart

_AFTER_THE_FACT = "a reading chosen after the fact"


class PublishedValue(NamedTuple):
    quantity: str
    published: float
    # The stated error, or else half a unit of the last digit printed.
    published_error: float
    ours: float
    note: str = ""

    @property
    def agrees(self) -> bool:
        return abs(self.ours - self.published) <= self.published_error


def comparison() -> list[PublishedValue]:
    """Kocher & Monasson's numbers for committee:3, then West & Saad's for upstart II."""
    alpha_S = replica.capacity()
    steepest = f"steepest secant for K from 11 to 91, additive rule; {_AFTER_THE_FACT}"
    return [
        PublishedValue("α_S", 0.92, 0.005, alpha_S),
        PublishedValue("q at α_S", 0.38, 0.005, replica.symmetric_solution(alpha_S).q),
        PublishedValue("α_AT", 1.3, 0.05, replica.instability_load()),
        PublishedValue("α_E", 2.56, 0.005, replica.saturation_load()),
        PublishedValue(
            "constructive bound", 0.55, 0.005, replica.constructive_bound(), "theirs is truncated"
        ),
        PublishedValue(
            "K where the RS upstart slope passes the bound's",
            180,
            5,
            upstart.bound_crossing(reading="slope"),
            f"additive rule; {_AFTER_THE_FACT}",
        ),
        PublishedValue(
            "K where the RS upstart capacity passes the bound",
            180,
            5,
            round(upstart.bound_crossing(reading="value"), -3),
            "additive rule; the literal reading",
        ),
        PublishedValue("γ at κ = 0", 0.3595, 0.0015, upstart.slope(0.0), steepest),
        PublishedValue("γ at κ = 0.1", 0.182, 0.0005, upstart.slope(0.1), steepest),
        PublishedValue(
            "d ln γ/dκ", -6.77, 0.02, upstart.fit_slope().exponent, "fitted at κ = 0, 0.05, 0.1"
        ),
    ]

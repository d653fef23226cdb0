"""What ``skcrossmap fit`` reports, and how many pairs it holds out for its estimate."""

from dataclasses import dataclass, field
from math import isnan
from typing import Any

from ..._utils.reports import Report

# An estimate holds out this share of the distinct sources, up to a number that fixes a precision
# to about 1.5 points. With under ten held out, it would say nothing.
HELD_OUT_SHARE = 0.2
MAX_HELD_OUT = 1000
MIN_HELD_OUT = 10


@dataclass
class FitResult:
    """The outcome of a fit, as text or as JSON."""

    method: str
    n_pairs: int
    seconds: float
    reranked: bool = False
    report: Report | None = None
    breakdown: Report | None = None
    test_path: str | None = None  # Without it, the report is an estimate on held-out pairs.
    notes: list[str] = field(default_factory=list)  # sentences for the text
    details: dict[str, Any] = field(default_factory=dict)  # the same facts for the JSON

    def describe(self, mapper: Any) -> None:
        """Note what a meta-estimator decided, in any of its layers."""
        if hasattr(mapper, "local_maps_kept_"):
            self.details["local_maps_kept"] = mapper.local_maps_kept_
            if mapper.local_maps_kept_:
                self.notes.append(
                    f"Local maps were kept, in {len(mapper.anchors_)} neighbourhoods."
                )
            else:
                self.notes.append("Local maps did not help on held-out pairs: kept the global map.")
        if hasattr(mapper, "induced_pairs_"):
            self._describe_self_learning(mapper)
            self.describe(mapper.estimator_)

    def _describe_self_learning(self, mapper: Any) -> None:
        self.details |= {
            "n_induced": len(mapper.induced_pairs_),
            "seeds_kept": mapper.seeds_kept_,
            "agreement": mapper.agreement_,
            "agreement_needed": mapper.agreement_needed_,
        }
        self.notes.append(f"Self-learning found {len(mapper.induced_pairs_):,} pairs.")
        if not isnan(mapper.agreement_):
            self.notes.append(
                f"Its label-free check gives {mapper.agreement_:.2f}, where "
                f"{mapper.agreement_needed_:.2f} would be evidence enough without seeds."
            )

    def to_dict(self) -> dict[str, Any]:
        """The fields of the JSON result."""
        data = {"method": self.method, "n_pairs": self.n_pairs, "fit_seconds": self.seconds}
        if self.reranked:
            data["reranked"] = True
        if self.report is not None:
            data["evaluated_on"] = "test" if self.test_path else "held-out"
            data |= self.report.to_dict()
        if self.breakdown is not None:
            data["breakdown"] = self.breakdown.to_dict()
        return data | self.details

    def __str__(self) -> str:
        fitted = f"{self.method} and a reranker" if self.reranked else self.method
        lines = [f"Fitted {fitted} on {self.n_pairs:,} pairs in {self.seconds:.1f} s."]
        lines += self.notes
        if self.test_path:
            lines += [f"On {self.test_path}:", str(self.report)]
        elif self.report is not None:
            lines += ["Estimate, from a fit without some of the pairs:", str(self.report)]
        if self.breakdown is not None:
            lines += ["", str(self.breakdown)]
        return "\n".join(lines)

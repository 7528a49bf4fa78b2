"""Judges the outcome of a soak, and lays it out."""

from soaking.flatness import JUDGED_FROM_MINUTES, trend
from soaking.run import Outcome


def report(outcome: Outcome) -> tuple[str, bool]:
    """The text, and whether the soak has passed."""
    faults = [f"there were no {name}" for name, count in outcome.counts.items() if count <= 0]
    lines = [f"{name:<36}{count:>12,}" for name, count in outcome.counts.items()]
    if outcome.is_long:
        lines += ["", f"{'median of':<24}{'middle third':>12}{'last third':>12}"
                  f"{'may rise':>10}{'peak':>8}"]
        for (server, gauge), samples in outcome.samples.items():
            found = trend(samples, gauge.allowance)
            lines.append(f"{server:<8}{gauge.name:<16}{found.middle:>12.1f}{found.last:>12.1f}"
                         f"{gauge.allowance:>10}{max(samples):>8.0f}")
            if not found.is_flat:
                rise = found.last - found.middle
                faults.append(f"the {server}'s {gauge.name} rose by {rise:.1f}")
    passed = ("Passed: no wrong reply, and every gauge is flat." if outcome.is_long else
              f"Passed: no wrong reply. Flatness is judged from {JUDGED_FROM_MINUTES} minutes up.")
    lines += ["", *([f"Failed: {fault}." for fault in faults] or [passed])]
    return "\n".join(lines), not faults

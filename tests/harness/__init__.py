"""What the system tests and benchmarks share. `make check-system` sets the variables it reads."""
import pytest

from .installation import BUILD, SOURCE, Installation
from .job import Job

# For figures that chance, or a busy moment of the machine, can push out of their range. Never for a
# test of safety or of an exact count. Each rerun is listed in the summary.
statistical = pytest.mark.flaky(reruns=2)

__all__ = ["BUILD", "SOURCE", "Installation", "Job", "statistical"]

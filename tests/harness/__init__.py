"""What the system tests and benchmarks share. `make check-system` sets the variables it reads."""
import pytest

from .installation import BUILD, SOURCE, Installation
from .job import Job
from .rates import assert_rate, undisturbed

# For figures that chance can push out of their range; see conftest.py. Never for a test of safety
# or of an exact count.
statistical = pytest.mark.statistical

__all__ = ["BUILD", "SOURCE", "Installation", "Job", "assert_rate", "statistical", "undisturbed"]

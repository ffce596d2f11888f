"""What the system tests and benchmarks share. `make check-system` sets the variables it reads."""
from .installation import BUILD, SOURCE, Installation
from .job import Job

__all__ = ["BUILD", "SOURCE", "Installation", "Job"]

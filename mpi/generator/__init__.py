"""Writes the MPI wrappers from mpi/functions.txt and what the installed MPI offers."""

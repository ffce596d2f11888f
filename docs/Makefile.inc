EXTRA_DIST += docs
include docs/man/library.inc

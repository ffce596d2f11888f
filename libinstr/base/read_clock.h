#include "util/read_clock.h"

/* One rank's tables, with the columns that the default plugins give them. */
#ifndef SYNTH_RANK_H
#define SYNTH_RANK_H

#include "program.h"
#include "store/rank_file.h"

enum { RANKS_A_HOST = 32 };

struct synthetic_run {
    struct program program;
    int ranks, slow_host;
    bool is_minimal; /* only the tables behind functions, sites and traffic */
    int steps;
    int paths; /* that each rank samples */
};

const char *host_name(int host);
void rank_generate(const struct synthetic_run *run, int rank, struct rank_data *data);

#endif

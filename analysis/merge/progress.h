/* One line on stderr that is redrawn, if that is a terminal and the work takes a while. */
#ifndef INSTR_MERGE_PROGRESS_H
#define INSTR_MERGE_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

struct progress {
    bool is_wanted, is_shown;
    double next_draw;
    const char *stage;
    size_t done, total;
};

struct progress progress_create(bool quiet);

/* A `total` of 0 shows no count. */
void progress_stage(struct progress *self, const char *stage, size_t total);
void progress_advance(struct progress *self, size_t count);
void progress_erase(struct progress *self);

#endif

#include "merge/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define SECONDS_BETWEEN_DRAWS 0.1
enum { LINE_WIDTH = 60 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

struct progress progress_create(bool quiet)
{
    return (struct progress){!quiet && isatty(STDERR_FILENO),
                             .next_draw = now() + 2 * SECONDS_BETWEEN_DRAWS};
}

void progress_stage(struct progress *self, const char *stage, size_t total)
{
    self->stage = stage;
    self->done = 0;
    self->total = total;
    if (self->is_shown)
        self->next_draw = 0;
    progress_advance(self, 0);
}

void progress_advance(struct progress *self, size_t count)
{
    self->done += count;
    if (!self->is_wanted || now() < self->next_draw)
        return;
    char figures[LINE_WIDTH] = "";
    if (self->total)
        snprintf(figures, sizeof figures, " %zu of %zu (%zu%%)", self->done, self->total,
                 100 * self->done / self->total);
    int length = fprintf(stderr, "\rinstr: %s%s", self->stage, figures);
    fprintf(stderr, "%*s", length < LINE_WIDTH ? LINE_WIDTH - length : 0, "");
    self->is_shown = true;
    self->next_draw = now() + SECONDS_BETWEEN_DRAWS;
}

void progress_erase(struct progress *self)
{
    if (self->is_shown)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    self->is_shown = false;
}

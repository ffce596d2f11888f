/* The kept instances, with their samples, of a bounded number of ranks: all of them in a small run,
 * and in a large one the likeliest causes of waiting, their partners, and a spread of others. */
#ifndef INSTR_DIAGNOSE_PANEL_H
#define INSTR_DIAGNOSE_PANEL_H

#include "diagnose/transfer.h"

struct panel_sample {
    int64_t instance[2];
    int64_t stack, weight;
};

struct panel_part {
    struct part part;
    int rank;
    bool has_samples; /* none were lost; there may still be none */
    size_t first_sample, sample_count;
};

/* In the calls of kept messages, scaled up by their rarity. */
struct message_times {
    double matched, out_of_step;
};

struct panel {
    struct rank_list ranks;
    struct panel_part *parts; /* sorted by instance, then rank */
    struct panel_sample *samples;
    size_t part_count, part_capacity, sample_count, sample_capacity;
    struct groups messages; /* struct message_times, by function and site */
};

struct panel *panel_create(const struct study *study, const struct transfer *transfer);
void panel_destroy(struct panel *panel);

/* Whether most of a site's time is in messages that had to be left out; see channels.h. */
bool panel_is_blind_at(const struct panel *panel, const int64_t *site);

/* How many parts, from this one on, belong to its instance. */
size_t panel_instance_size(const struct panel *panel, size_t first);

#endif

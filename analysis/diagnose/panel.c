#include "diagnose/panel.h"

#include "diagnose/channels.h"
#include "store/memory.h"

#include <math.h>
#include <stdlib.h>

enum { WHOLE_RUN = 160, MOST_BLAMED = 48, MOST_USEFUL = 16, PARTNERS = 48, SPREAD = 32 };

static int compare_instances(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    if (a[0] != b[0])
        return a[0] < b[0] ? -1 : 1;
    return (a[1] > b[1]) - (a[1] < b[1]);
}

static int compare_parts(const void *left, const void *right)
{
    const struct panel_part *a = left, *b = right;
    int order = compare_instances(a->part.instance, b->part.instance);
    return order ? order : a->rank - b->rank;
}

static void add_highest(const struct study *study, const double *scores, int count,
                        struct rank_list *chosen)
{
    while (count--) {
        int best = -1;
        for (int rank = 0; rank < study->run->ranks; rank++)
            if (scores[rank] > (best < 0 ? 0 : scores[best]) && !rank_list_has(chosen, rank))
                best = rank;
        if (best >= 0)
            rank_list_add(chosen, best);
    }
}

/* A message is of use only with both its ends. */
static void add_partners(const struct study *study, int rank, size_t limit,
                         struct rank_list *chosen)
{
    struct table *rows = profile_rank_table(study->profile, "waits/messages", rank);
    struct part part;
    int sender, receiver;
    for (struct reader reader = read_parts(rows);
         chosen->count < limit && next_part(&reader, &part);)
        if (channel_ends(part.instance[0], study->run->ranks, &sender, &receiver))
            rank_list_add(chosen, sender == rank ? receiver : sender);
    table_destroy(rows);
}

static struct rank_list choose_ranks(const struct study *study, const struct transfer *transfer)
{
    int ranks = study->run->ranks;
    struct rank_list chosen = {0}, busiest = {0};
    if (ranks <= WHOLE_RUN) {
        for (int rank = 0; rank < ranks; rank++)
            rank_list_add(&chosen, rank);
        return chosen;
    }

    double *useful = memory_array((size_t)ranks, sizeof *useful);
    for (int rank = 0; rank < ranks; rank++)
        useful[rank] = study->rank[rank].useful;
    add_highest(study, transfer->blame, MOST_BLAMED, &chosen);
    add_highest(study, useful, MOST_USEFUL, &busiest);
    for (size_t i = 0; i < busiest.count; i++) {
        rank_list_add(&chosen, busiest.ranks[i]);
        add_partners(study, busiest.ranks[i], chosen.count + PARTNERS / MOST_USEFUL, &chosen);
    }
    for (int i = 0; i < SPREAD; i++)
        rank_list_add(&chosen, (int)((int64_t)ranks * i / SPREAD));
    free(useful);
    rank_list_clear(&busiest);
    return chosen;
}

/* Appends a rank's samples, sorted by instance. Returns the lowest level that they hold. */
static int load_samples(const struct study *study, struct panel *panel, int rank)
{
    struct table *rows = profile_rank_table(study->profile, "waits/samples", rank);
    size_t count = table_rows(rows);
    int kept_level = rows ? rows->kept_level : 0;
    int channel = table_column(rows, "channel"), number = table_column(rows, "number");
    int stack = table_column(rows, "stack"), weight = table_column(rows, "weight");
    panel->samples = memory_reserve(panel->samples, &panel->sample_capacity,
                                    panel->sample_count + count + 1, sizeof *panel->samples);
    struct panel_sample *samples = panel->samples + panel->sample_count;
    for (size_t row = 0; row < count; row++)
        samples[row] =
            (struct panel_sample){{table_cell(rows, row, channel), table_cell(rows, row, number)},
                                  table_cell(rows, row, stack),
                                  table_cell(rows, row, weight)};
    qsort(samples, count, sizeof *samples, compare_instances);
    panel->sample_count += count;
    table_destroy(rows);
    return kept_level;
}

/* Finds a part's samples among those from `first` on. */
static void attach_samples(const struct panel *panel, size_t first, struct panel_part *entry)
{
    size_t low = first, high = panel->sample_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_instances(panel->samples[middle].instance, entry->part.instance) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t weight = 0;
    while (high < panel->sample_count &&
           compare_instances(panel->samples[high].instance, entry->part.instance) == 0)
        weight += (uint64_t)panel->samples[high++].weight;
    entry->first_sample = low;
    entry->sample_count = high - low;
    entry->has_samples = weight == (uint64_t)entry->part.sampled;
}

static void load_rank(const struct study *study, struct panel *panel, int rank)
{
    size_t first_sample = panel->sample_count;
    int sample_level = load_samples(study, panel, rank);
    static const char *const logs[] = {"waits/collectives", "waits/messages"};
    for (size_t log = 0; log < sizeof logs / sizeof *logs; log++) {
        struct table *rows = profile_rank_table(study->profile, logs[log], rank);
        struct panel_part entry = {.rank = rank};
        for (struct reader reader = read_parts(rows); next_part(&reader, &entry.part);) {
            attach_samples(panel, first_sample, &entry);
            entry.has_samples &= entry.part.level >= sample_level;
            panel->parts = memory_reserve(panel->parts, &panel->part_capacity,
                                          panel->part_count + 1, sizeof entry);
            panel->parts[panel->part_count++] = entry;
        }
        table_destroy(rows);
    }
}

static bool holds_both_ends(const struct study *study, const struct panel *panel, int64_t channel)
{
    int sender, receiver;
    return channel_ends(channel, study->run->ranks, &sender, &receiver) &&
           rank_list_has(&panel->ranks, sender) && rank_list_has(&panel->ranks, receiver) &&
           study->run->rank[sender].measured && study->run->rank[receiver].measured;
}

/* Whether a message's part can be matched with its other end. */
static bool admit_message(const struct study *study, struct panel *panel,
                          const struct groups *channels, const struct part *part)
{
    if (!holds_both_ends(study, panel, part->instance[0]))
        return false;
    bool in_step = channel_is_in_step(study, channels, part->instance[0]);
    struct message_times *times = groups_get(&panel->messages, part->class.key);
    *(in_step ? &times->matched : &times->out_of_step) +=
        ldexp((double)part->duration, part->rarity);
    return in_step;
}

static void drop_unmatched_messages(const struct study *study, struct panel *panel)
{
    struct groups channels = CHANNELS_NONE;
    for (size_t i = 0; i < panel->ranks.count; i++)
        channels_add_rank(study, &channels, panel->ranks.ranks[i]);
    size_t kept = 0;
    for (size_t i = 0; i < panel->part_count; i++) {
        const struct part *part = &panel->parts[i].part;
        if (role_is_collective(part->class.role) || admit_message(study, panel, &channels, part))
            panel->parts[kept++] = panel->parts[i];
    }
    panel->part_count = kept;
    groups_clear(&channels);
}

struct panel *panel_create(const struct study *study, const struct transfer *transfer)
{
    struct panel *panel = memory_array(1, sizeof *panel);
    panel->messages = GROUPS_OF(struct message_times, SITE_KEY_CELLS);
    panel->ranks = choose_ranks(study, transfer);
    for (size_t i = 0; i < panel->ranks.count; i++)
        load_rank(study, panel, panel->ranks.ranks[i]);
    drop_unmatched_messages(study, panel);
    if (panel->part_count)
        qsort(panel->parts, panel->part_count, sizeof *panel->parts, compare_parts);
    return panel;
}

void panel_destroy(struct panel *panel)
{
    rank_list_clear(&panel->ranks);
    groups_clear(&panel->messages);
    free(panel->parts);
    free(panel->samples);
    free(panel);
}

bool panel_is_blind_at(const struct panel *panel, const int64_t *site)
{
    const struct message_times *times = groups_find(&panel->messages, site);
    return times && times->out_of_step > times->matched;
}

size_t panel_instance_size(const struct panel *panel, size_t first)
{
    size_t end = first + 1;
    while (end < panel->part_count && compare_instances(panel->parts[first].part.instance,
                                                        panel->parts[end].part.instance) == 0)
        end++;
    return end - first;
}

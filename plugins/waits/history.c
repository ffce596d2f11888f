#include "history.h"

/* From 0 to limit - 1, in no pattern that a program's own period could follow. */
static int64_t scatter(uint64_t seed, int64_t limit)
{
    seed *= 0x9e3779b97f4a7c15u;
    return (int64_t)(((seed ^ seed >> 32) * 0xbf58476d1ce4e5b9u >> 8) % (uint64_t)limit);
}

/* Joins neighbours that together cover less than 1/fineness of their age. The pair takes the stack
 * of one of them, by weight, so that every stack keeps its expected share. */
static void coarsen(struct history *history, uint64_t now, uint64_t fineness)
{
    struct history_entry *entries = history->entries;
    size_t kept = 2;
    for (size_t i = 2; i < history->count; i++) {
        struct history_entry next = entries[i], *last = &entries[kept - 1];
        if (fineness && next.time - last[-1].time > (now - next.time) / fineness) {
            entries[kept++] = next;
            continue;
        }
        last->time = next.time;
        last->weight += next.weight;
        if (scatter(next.time, last->weight) < next.weight)
            last->stack = next.stack;
    }
    history->count = kept;
}

void instr_history_add(struct history *history, struct history_entry sample)
{
    if (sample.weight <= 0 || __atomic_load_n(&history->reading, __ATOMIC_RELAXED))
        return;
    if (history->count == HISTORY_ENTRIES)
        for (uint64_t fineness = 64; history->count > HISTORY_ENTRIES * 3 / 4; fineness /= 2)
            coarsen(history, sample.time, fineness);
    history->entries[history->count++] = sample;
}

static size_t add_to_summary(struct history_entry *summary, size_t count, int64_t stack,
                             int64_t weight)
{
    for (size_t i = 0; i < count; i++)
        if (summary[i].stack == stack) {
            summary[i].weight += weight;
            return count;
        }
    summary[count] = (struct history_entry){.stack = stack, .weight = weight};
    return count + 1;
}

/* Cuts the entries' total weight into equal shares, and gives each to a stack found within it. */
static size_t draw(const struct history_entry *entries, size_t entry_count,
                   struct history_entry *summary)
{
    int64_t total = 0;
    for (size_t i = 0; i < entry_count; i++)
        total += entries[i].weight;

    size_t count = 0, at = 0;
    int64_t passed = 0, share = total / HISTORY_DRAWS;
    for (int i = 0; i < HISTORY_DRAWS; i++) {
        int64_t point = i * share + scatter(entries[0].time + (uint64_t)i, share);
        while (passed + entries[at].weight <= point)
            passed += entries[at++].weight;
        count = add_to_summary(summary, count, entries[at].stack, share);
    }
    summary[0].weight += total % HISTORY_DRAWS;
    return count;
}

static void set_reading(struct history *history, int reading)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&history->reading, reading, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

size_t instr_history_summarise(struct history *history, uint64_t since,
                               struct history_entry summary[HISTORY_DRAWS])
{
    set_reading(history, 1);
    const struct history_entry *entries = history->entries;
    size_t first = history->count, count = 0;
    while (first > 0 && entries[first - 1].time > since)
        first--;

    if (history->count - first > HISTORY_DRAWS)
        count = draw(entries + first, history->count - first, summary);
    else
        for (size_t i = first; i < history->count; i++)
            count = add_to_summary(summary, count, entries[i].stack, entries[i].weight);
    set_reading(history, 0);
    return count;
}

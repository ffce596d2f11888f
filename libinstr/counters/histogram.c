#include "counters/histogram.h"

#include "base/error.h"
#include "base/sized.h"
#include "counters/overflow.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_SCALE 131072 /* one byte a bucket */
#define HEAVIEST 255
#define ALL_MODES (INSTR_HISTOGRAM_RANDOM | INSTR_HISTOGRAM_COMPRESS | INSTR_HISTOGRAM_WEIGHTED)

struct instr_histogram {
    int64_t threshold;
    uint32_t bits, modes, range_count;
    uint64_t random;
    instr_histogram_range ranges[];
};

static int check_options(const instr_histogram_options *options)
{
    uint32_t bits = options->bucket_bits;
    if (bits != 16 && bits != 32 && bits != 64)
        return instr_fail(INSTR_EINVAL, "bucket_bits is %u; use 16, 32 or 64", bits);
    if (options->modes & ~ALL_MODES)
        return instr_fail(INSTR_EINVAL, "%#x is not made of histogram modes", options->modes);
    if (options->reserved)
        return instr_fail(INSTR_EUNSUPPORTED, "`reserved` must be 0 in instr %s", instr_version());
    if (!options->ranges || !options->range_count)
        return instr_fail(INSTR_EINVAL, "a histogram needs at least one range");
    for (uint32_t i = 0; i < options->range_count; i++) {
        const instr_histogram_range *range = &options->ranges[i];
        if (!range->buckets || !range->count || (uintptr_t)range->buckets % (bits / 8))
            return instr_fail(INSTR_EINVAL, "range %u needs buckets, aligned for their size", i);
        if (range->scale == 0 || range->scale > BYTE_SCALE)
            return instr_fail(INSTR_EINVAL, "range %u has scale %u; use 1 to %d", i, range->scale,
                              BYTE_SCALE);
    }
    return 0;
}

int instr_histogram_create(struct instr_histogram **result, const instr_histogram_options *options)
{
    int error = check_options(options);
    if (error)
        return error;
    size_t ranges_size = options->range_count * sizeof *options->ranges;
    struct instr_histogram *histogram = *result = malloc(sizeof *histogram + ranges_size);
    if (!histogram)
        return instr_fail(INSTR_ENOMEM, "out of memory for a histogram's ranges");
    *histogram = (struct instr_histogram){.threshold = options->threshold,
                                          .bits = options->bucket_bits,
                                          .modes = options->modes,
                                          .range_count = options->range_count,
                                          .random = 0x9e3779b97f4a7c15};
    memcpy(histogram->ranges, options->ranges, ranges_size);
    return 0;
}

void instr_histogram_destroy(void *histogram)
{
    free(histogram);
}

/* xorshift64*, as rand() takes a lock and belongs to the program. */
static uint64_t next_random(struct instr_histogram *histogram)
{
    uint64_t x = histogram->random;
    x ^= x >> 12;
    x ^= x << 25;
    histogram->random = x ^= x >> 27;
    return x * 0x2545f4914f6cdd1d;
}

/* The first range that holds `pc` wins. NULL if none does and there is no catch-all. */
static void *find_bucket(const struct instr_histogram *histogram, uintptr_t pc)
{
    void *catch_all = NULL;
    for (uint32_t i = 0; i < histogram->range_count; i++) {
        const instr_histogram_range *range = &histogram->ranges[i];
        uint64_t distance = pc - range->offset;
        /* In two parts, so that the product cannot wrap. */
        uint64_t index = distance / BYTE_SCALE * range->scale +
                         distance % BYTE_SCALE * range->scale / BYTE_SCALE;
        if (range->offset == 0 && range->scale == 2)
            catch_all = catch_all ?: range->buckets;
        else if (pc >= range->offset && index < range->count)
            return (char *)range->buckets + index * (histogram->bits / 8);
    }
    return catch_all;
}

static uint64_t weight_of(const struct instr_histogram *histogram, int64_t excess)
{
    if (!(histogram->modes & INSTR_HISTOGRAM_WEIGHTED))
        return 1;
    double weight = (double)excess * HEAVIEST / (double)histogram->threshold;
    return weight < 1 ? 1 : weight > HEAVIEST ? HEAVIEST : (uint64_t)weight;
}

void instr_histogram_count(struct instr_histogram *histogram, uintptr_t pc, int64_t excess)
{
    void *bucket = find_bucket(histogram, pc);
    if (!bucket || (histogram->modes & INSTR_HISTOGRAM_RANDOM && next_random(histogram) >> 62 == 0))
        return;
    uint32_t bits = histogram->bits;
    uint64_t full = UINT64_MAX >> (64 - bits);
    uint64_t value = bits == 16   ? *(uint16_t *)bucket
                     : bits == 32 ? *(uint32_t *)bucket
                                  : *(uint64_t *)bucket;
    if (histogram->modes & INSTR_HISTOGRAM_COMPRESS &&
        next_random(histogram) >> (64 - bits) < value)
        return;
    uint64_t weight = weight_of(histogram, excess);
    value = weight > full - value ? full : value + weight;
    if (bits == 16)
        *(uint16_t *)bucket = (uint16_t)value;
    else if (bits == 32)
        *(uint32_t *)bucket = (uint32_t)value;
    else
        *(uint64_t *)bucket = value;
}

static void on_overflow(const instr_overflow *overflow, void *histogram)
{
    instr_histogram_count(histogram, overflow->pc,
                          overflow->excess[__builtin_ctzll(overflow->mask)]);
}

static int install(instr_set *set, int event, const instr_histogram_options *given)
{
    instr_histogram_options options;
    struct instr_histogram *histogram = NULL;
    int error = instr_copy_options(&options, sizeof options, given);
    if (!error && options.delivery == INSTR_DELIVER_BUFFER)
        error = instr_fail(INSTR_EINVAL, "a histogram is filled by signal, not from a buffer");
    if (error || (error = instr_histogram_create(&histogram, &options)))
        return error;
    struct instr_watch watch = {.options = {.delivery = options.delivery,
                                            .threshold = options.threshold,
                                            .handler = on_overflow,
                                            .user = histogram,
                                            .signal = options.signal,
                                            .timer_us = options.timer_us},
                                .needs_excess = options.modes & INSTR_HISTOGRAM_WEIGHTED,
                                .free_user = instr_histogram_destroy};
    error = instr_overflow_install(set, event, &watch);
    if (error)
        instr_histogram_destroy(histogram);
    return error;
}

int instr_set_histogram(instr_set *set, int event, const instr_histogram_options *options)
{
    int saved_errno = errno;
    int error = options ? install(set, event, options) : instr_overflow_install(set, event, NULL);
    return instr_keep_errno(error, saved_errno);
}

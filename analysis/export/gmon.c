/* gprof's gmon.out: a histogram of the addresses of one module. It has no call arcs, since gprof
 * would show their samples as numbers of calls. */
#include "base/error.h"
#include "export/export.h"
#include "present/units.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    GMON_VERSION = 1,
    HISTOGRAM_TAG = 0,
    BIN_BYTES = 2,       /* the finest that gprof resolves */
    RECORD_BYTES = 1024, /* of code; a record is written only where there are samples */
    RECORD_BINS = RECORD_BYTES / BIN_BYTES,
    DIMENSION_SIZE = 15,
};

struct bin {
    uint64_t address;
    int64_t cost;
};

struct scale {
    int64_t tick;  /* the cost that one count stands for */
    uint32_t rate; /* counts to one of `dimension` */
    char dimension[DIMENSION_SIZE + 1];
};

static const struct profile_location *location_of(const struct profile_code *code, size_t stack)
{
    return &code->locations[code->stacks[stack].location];
}

static bool is_wanted(const struct profile_module *module, const char *wanted)
{
    if (!wanted)
        return module->is_program;
    return strcmp(module->name, wanted) == 0 || strcmp(module->path, wanted) == 0;
}

/* The wanted module with the most cost, or 0. Says how much of the run that leaves out. */
static size_t choose_module(const struct export_request *request, const int64_t *stack_costs)
{
    const struct profile_code *code = profile_code(request->run);
    int64_t *costs = memory_array(code->module_count, sizeof *costs);
    double total = 0;
    for (size_t stack = 0; stack < code->stack_count; stack++) {
        costs[location_of(code, stack)->module] += stack_costs[stack];
        total += (double)stack_costs[stack];
    }
    costs[0] = 0;
    size_t chosen = 0, costliest = 0;
    for (size_t module = 1; module < code->module_count; module++) {
        if (is_wanted(&code->modules[module], request->module) && costs[module] > costs[chosen])
            chosen = module;
        if (costs[module] > costs[costliest])
            costliest = module;
    }
    const char *advice = "";
    if (costliest != chosen)
        advice =
            memory_format("; --module %s has %s", name_safe_kept(code->modules[costliest].name),
                          units_percent((double)costs[costliest] / total).text);
    if (chosen)
        fprintf(stderr, "instr: gprof reads one module: %s has %s of %s%s\n",
                name_safe_kept(code->modules[chosen].path),
                units_percent((double)costs[chosen] / total).text,
                name_safe_kept(request->chosen->name), advice);
    else
        instr_fail(INSTR_EUNKNOWN, "gprof reads one module, and no sample is in %s%s",
                   request->module ? request->module : "the program's own code", advice);
    free(costs);
    return chosen;
}

static int by_address(const void *left, const void *right)
{
    const struct bin *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* Fills `bins` with the module's costs in order of address, and returns how many there are. */
static size_t fill_bins(const struct profile_code *code, size_t module, const int64_t *stack_costs,
                        struct bin *bins)
{
    size_t count = 0, distinct = 0;
    for (size_t stack = 0; stack < code->stack_count; stack++) {
        const struct profile_location *location = location_of(code, stack);
        if (location->module == module && stack_costs[stack] > 0)
            bins[count++] =
                (struct bin){location->address / BIN_BYTES * BIN_BYTES, stack_costs[stack]};
    }
    qsort(bins, count, sizeof *bins, by_address);
    for (size_t i = 0; i < count; i++) {
        if (distinct && bins[distinct - 1].address == bins[i].address)
            bins[distinct - 1].cost += bins[i].cost;
        else
            bins[distinct++] = bins[i];
    }
    return distinct;
}

/* The finest power of ten at which every bin fits in 16 bits. */
static struct scale choose_scale(const struct measure *measure, const struct bin *bins,
                                 size_t count)
{
    static const char *const prefixes[] = {"", "kilo", "mega", "giga", "tera", "peta"};
    struct scale scale = {.tick = measure_is_time(measure) ? 1000 : 1};
    for (size_t i = 0; i < count; i++)
        while (bins[i].cost / scale.tick >= UINT16_MAX)
            scale.tick *= 10;
    int64_t unit = measure_is_time(measure) ? 1000000000 : 1;
    const char *const *prefix = prefixes;
    for (; unit < scale.tick; unit *= 1000)
        prefix++;
    scale.rate = (uint32_t)(unit / scale.tick);
    snprintf(scale.dimension, sizeof scale.dimension, "%s%s", *prefix,
             measure_is_time(measure) ? "seconds" : "events");
    return scale;
}

static void write_record(FILE *output, uintptr_t low, const struct scale *scale,
                         const uint16_t *counts)
{
    fputc(HISTOGRAM_TAG, output);
    fwrite((uintptr_t[]){low, low + RECORD_BYTES}, sizeof(uintptr_t), 2, output);
    fwrite((uint32_t[]){RECORD_BINS, scale->rate}, sizeof(uint32_t), 2, output);
    fwrite(scale->dimension, 1, DIMENSION_SIZE, output);
    fputc(scale->dimension[0], output);
    fwrite(counts, sizeof *counts, RECORD_BINS, output);
}

static void write_histogram(FILE *output, const struct scale *scale, const struct bin *bins,
                            size_t count)
{
    fputs("gmon", output);
    fwrite((uint32_t[]){GMON_VERSION, 0, 0, 0}, sizeof(uint32_t), 4, output);
    int64_t carried = scale->tick / 2; /* what rounding takes from one bin goes to the next */
    for (size_t i = 0; i < count;) {
        uint64_t low = bins[i].address / RECORD_BYTES * RECORD_BYTES;
        uint16_t counts[RECORD_BINS] = {0};
        for (; i < count && bins[i].address - low < RECORD_BYTES; i++) {
            carried += bins[i].cost;
            counts[(bins[i].address - low) / BIN_BYTES] = (uint16_t)(carried / scale->tick);
            carried %= scale->tick;
        }
        write_record(output, low, scale, counts);
    }
}

int export_gmon(const struct export_request *request, FILE *output)
{
    const struct profile_code *code = profile_code(request->run);
    int64_t *stack_costs = export_stack_costs(request, request->chosen);
    size_t module = choose_module(request, stack_costs);
    if (module) {
        struct bin *bins = memory_array(code->stack_count, sizeof *bins);
        size_t count = fill_bins(code, module, stack_costs, bins);
        struct scale scale = choose_scale(request->chosen, bins, count);
        write_histogram(output, &scale, bins, count);
        free(bins);
    }
    free(stack_costs);
    return module ? 0 : INSTR_EUNKNOWN;
}

#include "machine/validation.h"

#include "machine/kernels.h"

#include <instr/instr.h>
#include <stdio.h>
#include <string.h>

#define EXACT 1, 1
#define CLOSE 0.99, 1.01 /* starting, stopping and interrupts add a little */
#define ROUGH 0.8, 1.25  /* prefetches and speculation add more */

static const char breakpoint[] = "mem:WORD:w";

static const struct test {
    const char *event;
    const struct kernel *kernel;
    int per_unit;
    double least, most; /* of the expected count */
    int64_t threshold;
} tests[] = {
    {"page-faults", &kernel_pages, 1, EXACT},
    {breakpoint, &kernel_writes, 1, EXACT},
    {"instructions", &kernel_countdown, 2, CLOSE},
    /* An addition takes one cycle, or two on some cores. */
    {"cycles", &kernel_chain, 16, 0.99, 2.5},
    {"PAPI_BR_INS", &kernel_branches, 4, CLOSE},
    {"PAPI_BR_CN", &kernel_branches, 3, CLOSE},
    {"PAPI_BR_TKN", &kernel_branches, 1, CLOSE},
    {"PAPI_BR_NTK", &kernel_branches, 2, CLOSE},
    {"PAPI_LD_INS", &kernel_copy, 2, ROUGH},
    {"PAPI_SR_INS", &kernel_copy, 1, ROUGH},
    {"PAPI_FP_OPS", &kernel_scalar_doubles, 2, CLOSE},
    {"PAPI_FP_OPS", &kernel_vector_doubles, 2, CLOSE},
    {"PAPI_FP_OPS", &kernel_vector_singles, 2, CLOSE},
    {"PAPI_DP_OPS", &kernel_vector_doubles, 2, CLOSE},
    {"PAPI_SP_OPS", &kernel_vector_singles, 2, CLOSE},
    {"P_CORE_FP_OPS", &kernel_vector_doubles, 2, CLOSE},
    {"PAPI_L1_DCM", &kernel_lines, 1, ROUGH},
    {"PAPI_L2_TCM", &kernel_lines, 1, ROUGH},
    {"PAPI_L3_TCM", &kernel_lines, 1, ROUGH},
    {"page-faults", &kernel_pages, 1, EXACT, 100},
    {breakpoint, &kernel_writes, 1, EXACT, 100},
    {"cycles", &kernel_chain, 16, EXACT, 1000000},
};

static volatile int64_t overflows;

static void count_overflow(const instr_overflow *overflow, void *user)
{
    (void)overflow, (void)user;
    overflows++;
}

static int open_set(const struct test *test, instr_set **set)
{
    char word[48];
    snprintf(word, sizeof word, "mem:%p/8:w", (void *)&kernel_word);
    instr_set_options options = {.size = sizeof options, .flags = INSTR_SET_MULTIPLEX};
    instr_overflow_options overflow = {.size = sizeof overflow,
                                       .delivery = INSTR_DELIVER_INTERRUPT,
                                       .threshold = test->threshold,
                                       .handler = count_overflow};
    int error = instr_set_create(set, &options);
    if (!error)
        error = instr_set_add(*set, test->event == breakpoint ? word : test->event);
    return error || !test->threshold ? error : instr_set_overflow(*set, 0, &overflow);
}

static void expect(struct validation *result, const struct test *test, int units,
                   const instr_reading *reading)
{
    if (test->threshold) {
        /* The last interrupt of a hardware counter may come after the set has stopped. */
        result->measured = overflows;
        result->expected = result->most = reading->raw / test->threshold;
        result->least = result->expected - (strcmp(test->event, "cycles") == 0);
        result->least = result->least > 1 ? result->least : 1;
        return;
    }
    double slack = reading->estimated ? 0.1 : 0;
    result->measured = reading->value;
    result->expected = test->kernel->rounds * units * test->per_unit;
    result->least = (int64_t)((double)result->expected * (test->least - slack));
    result->most = (int64_t)((double)result->expected * (test->most + slack));
}

/* Returns why there is no count, or NULL. */
static const char *measure(const struct test *test, instr_set *set, struct validation *result)
{
    const struct kernel *kernel = test->kernel;
    instr_reading reading;
    int units = 1;
    /* A short first pass faults in the code, the stack and the signal's frame. */
    for (int pass = 0; pass < 2; pass++) {
        if (kernel->prepare && !(units = kernel->prepare()))
            return "this machine cannot run the kernel";
        overflows = 0;
        if (instr_set_reset(set) < 0 || instr_set_start(set) < 0)
            return instr_last_error();
        kernel->run(pass ? kernel->rounds : kernel->rounds / 8);
        if (instr_set_stop(set) < 0 || instr_set_read_details(set, &reading) < 0)
            return instr_last_error();
    }
    if (reading.value == INSTR_NOT_MEASURED)
        return "it got no counter; stop other tools that hold them, or choose another kind of core";
    expect(result, test, units, &reading);
    return NULL;
}

bool validation_run(int index, struct validation *result)
{
    if (index >= (int)(sizeof tests / sizeof *tests))
        return false;
    const struct test *test = &tests[index];
    *result = (struct validation){test->event,        test->kernel->description, test->threshold,
                                  INSTR_NOT_MEASURED, INSTR_NOT_MEASURED,        INSTR_NOT_MEASURED,
                                  INSTR_NOT_MEASURED};
    instr_set *set = NULL;
    const char *reason = open_set(test, &set) < 0 ? instr_last_error() : measure(test, set, result);
    snprintf(result->reason, sizeof result->reason, "%s", reason ?: "");
    bool is_right = result->least <= result->measured && result->measured <= result->most;
    result->status = reason ? "unavailable" : is_right ? "ok" : "wrong";
    instr_set_destroy(set);
    return true;
}

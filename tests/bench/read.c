/* instr_set_read against PAPI_read, on the same events: interleaved rounds, and their minima. */
#include <instr/instr.h>
#include <papi.h>
#include <stdio.h>

#define ROUNDS 300
#define READS 500

/* Both libraries take libpfm4's names. */
static const char *const software[] = {"perf::TASK-CLOCK", "perf::PAGE-FAULTS",
                                       "perf::MINOR-FAULTS", "perf::MAJOR-FAULTS"};
static const char *const hardware[] = {"perf::INSTRUCTIONS", "perf::CYCLES", "perf::BRANCHES",
                                       "perf::BRANCH-MISSES"};

static int64_t time_ours(instr_set *set)
{
    int64_t values[4];
    int failed = instr_set_start(set);
    int64_t start = instr_real_us();
    for (int i = 0; i < READS; i++)
        failed |= instr_set_read(set, values);
    int64_t time = instr_real_us() - start;
    return failed | instr_set_stop(set) ? -1 : time;
}

static int64_t time_papi(int set)
{
    long long values[4];
    int failed = PAPI_start(set);
    int64_t start = instr_real_us();
    for (int i = 0; i < READS; i++)
        failed |= PAPI_read(set, values);
    int64_t time = instr_real_us() - start;
    return failed | PAPI_stop(set, values) ? -1 : time;
}

static void race(instr_set *ours, int papi)
{
    int64_t best[2] = {INT64_MAX, INT64_MAX};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        int64_t time = round % 2 ? time_papi(papi) : time_ours(ours);
        best[round % 2] = time < best[round % 2] ? time : best[round % 2];
    }
    if (best[0] < 0 || best[1] < 0)
        puts("  a read failed");
    else
        printf("%8.0f ns %8.0f ns %8.2f\n", 1e3 * best[0] / READS, 1e3 * best[1] / READS,
               (double)best[0] / best[1]);
}

static void compare(const char *kind, const char *const *events, int count)
{
    instr_set *ours;
    int papi = PAPI_NULL;
    printf("%d %-12s", count, kind);
    int result = instr_set_create(&ours, NULL), papi_result = PAPI_create_eventset(&papi);
    for (int i = 0; i < count && result >= 0 && papi_result == PAPI_OK; i++) {
        result = instr_set_add(ours, events[i]);
        papi_result = PAPI_add_named_event(papi, events[i]);
    }
    if (result < 0)
        printf("  skipped: %s\n", instr_strerror(result));
    else if (papi_result != PAPI_OK)
        printf("  skipped: PAPI says: %s\n", PAPI_strerror(papi_result));
    else
        race(ours, papi);
    instr_set_destroy(ours);
    PAPI_cleanup_eventset(papi);
    PAPI_destroy_eventset(&papi);
}

int main(void)
{
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT) {
        puts("skipped: PAPI does not start");
        return 0;
    }
    printf("%-14s%11s %11s %8s   (target: at most 1)\n", "Read of events", "instr", "PAPI",
           "ratio");
    for (int count = 1; count <= 4; count *= 2)
        compare("software", software, count);
    for (int count = 2; count <= 4; count *= 2)
        compare("hardware", hardware, count);
    return 0;
}

/* On each CPU, every preset and group resolves, and has the codes that libpfm4 gives to the names
 * in named.metrics. A libpfm4 holds one architecture's tables, so an arm64 build checks Arm's. */
#include "unit.h"

#include "events/definitions.h"
#include "events/native.h"
#include "events/resolve.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef TEST_DATA
#define TEST_DATA "tests/events"
#endif

static const char *const cpus[] = {
#if defined(__x86_64__)
    "skl",
    "skx",
    "clx",
    "icl",
    "icx",
    "spr",
    "emr",
    "gnr",
    "amd64_fam17h_zen2",
    "amd64_fam19h_zen3",
    "amd64_fam19h_zen4",
    "amd64_fam1ah_zen5",
#elif defined(__aarch64__)
    "arm_n1", "arm_n2", "arm_v1", "arm_v2", "arm_a64fx",
#endif
    NULL,
};

enum { NOT_IN_THIS_LIBPFM = 77 };

static int fails_to_encode(const char *name)
{
    struct instr_event event;
    if (instr_event_resolve(name, &event) == 0)
        return 0;
    fprintf(stderr, "on %s: %s\n", instr_native_cpu(), instr_last_error());
    return 1;
}

static int failures_in_group(const char *group)
{
    instr_event_list *list;
    if (instr_event_list_create(&list, group) < 0)
        return fprintf(stderr, "%s\n", instr_last_error()) > 0;
    int failures = 0;
    const char *name;
    for (int i = 0; (name = instr_event_list_name(list, i)); i++)
        failures += fails_to_encode(name);
    instr_event_list_destroy(list);
    return failures;
}

static int differs_from_preset(const char *named)
{
    char preset[64];
    snprintf(preset, sizeof preset, "PAPI_%s", named + strlen("NAMED_"));
    struct instr_event ours, theirs;
    if (instr_event_resolve(preset, &ours) < 0 || instr_event_resolve(named, &theirs) < 0)
        return fails_to_encode(preset) + fails_to_encode(named);
    bool same = ours.term_count == theirs.term_count;
    for (int i = 0; same && i < ours.term_count; i++)
        same = ours.terms[i].coefficient == theirs.terms[i].coefficient &&
               ours.terms[i].attr.type == theirs.terms[i].attr.type &&
               ours.terms[i].attr.config == theirs.terms[i].attr.config;
    if (!same)
        fprintf(stderr, "on %s: %s has other codes in libpfm4\n", instr_native_cpu(), preset);
    return !same;
}

static int check_cpu(const char *cpu)
{
    static const char *const groups[] = {"ipc", "cache", "branch", "memory", "tlb"};
    setenv("LIBPFM_FORCE_PMU", cpu, 1);
    if (!instr_native_cpu() || strcmp(instr_native_cpu(), cpu) != 0)
        return NOT_IN_THIS_LIBPFM;
    int failures = fails_to_encode("NAMED_FP_INS");
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        failures += failures_in_group(groups[i]);
    if (strcmp(cpu, "arm_n1") != 0) /* which cannot count operations */
        failures += failures_in_group("flops");
    const struct instr_definition *line;
    for (size_t i = 0; (line = instr_definition_at(i)); i++)
        if (!*line->group && *line->formula && instr_definition_find("", line->name) == line)
            failures += strncmp(line->name, "NAMED_", strlen("NAMED_")) == 0
                            ? differs_from_preset(line->name)
                            : fails_to_encode(line->name);
    return failures > 0;
}

/* libpfm4 chooses its CPU once in a process. */
TEST(every_name_encodes)
{
    int checked = 0;
    for (const char *const *cpu = cpus; *cpu; cpu++) {
        int status = -1;
        pid_t child = fork();
        if (child == 0)
            _exit(check_cpu(*cpu));
        waitpid(child, &status, 0);
        if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_IN_THIS_LIBPFM) {
            print_message("skipping %s, which this libpfm4 does not know\n", *cpu);
            continue;
        }
        assert_int_equal(status, 0);
        checked++;
    }
    print_message("checked %d CPUs\n", checked);
    if (checked == 0)
        skip();
}

int main(void)
{
    setenv("INSTR_METRICS", TEST_DATA "/named.metrics", 0);
    setenv("SYSFS_PATH", "none", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_name_encodes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

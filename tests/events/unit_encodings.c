/* Every preset and metric group encodes in libpfm4 for each CPU that its section names. A libpfm4
 * holds the tables of one architecture, so an arm64 build checks the Neoverse names. */
#include "unit.h"

#include "events/definitions.h"
#include "events/native.h"
#include "events/resolve.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const cpus[] = {
#if defined(__x86_64__)
    "skl",
    "skx",
    "clx",
    "icl",
    "icx",
    "spr",
    "amd64_fam17h_zen2",
    "amd64_fam19h_zen3",
    "amd64_fam19h_zen4",
#elif defined(__aarch64__)
    "arm_n1", "arm_n2", "arm_v1", "arm_v2",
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

static int check_cpu(const char *cpu)
{
    static const char *const groups[] = {"ipc", "cache", "branch", "memory", "tlb"};
    setenv("LIBPFM_FORCE_PMU", cpu, 1);
    if (!instr_native_cpu() || strcmp(instr_native_cpu(), cpu) != 0)
        return NOT_IN_THIS_LIBPFM;
    int failures = fails_to_encode("PAPI_FP_INS");
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        failures += failures_in_group(groups[i]);
    if (strcmp(cpu, "arm_n1") != 0) /* which cannot count operations */
        failures += failures_in_group("flops");
    const struct instr_definition *line;
    for (size_t i = 0; (line = instr_definition_at(i)); i++)
        if (!*line->group && *line->formula && instr_definition_find("", line->name) == line)
            failures += fails_to_encode(line->name);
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
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_name_encodes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

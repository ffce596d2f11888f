/* Lists of events and metric groups, on a recorded machine with several PMUs. */
#include <instr/instr.h>
#include <stdlib.h>
#include <string.h>

#ifndef TEST_DATA
#define TEST_DATA "tests/events"
#endif

__attribute__((constructor)) static void choose_machine(void)
{
    setenv("SYSFS_PATH", TEST_DATA "/hybrid-sys", 1);
    setenv("INSTR_METRICS", TEST_DATA "/own.metrics", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const int64_t counts[256];
    char *text = strndup((const char *)data, size);
    instr_event_list *list = NULL;
    if (text && instr_event_list_create(&list, text) == 0)
        for (int i = 0; instr_event_list_metric(list, i); i++)
            instr_event_list_evaluate(list, i, counts, 1);
    instr_event_list_destroy(list);
    free(text);
    return 0;
}

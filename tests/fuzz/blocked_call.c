/* The input is what /proc/PID/task/TID/syscall holds. */
#include "sampler/wait_kind.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct blocked_call call;
    if (text && instr_blocked_call_parse(text, &call) &&
        instr_wait_kind_of(&call, 0) == WAIT_UNKNOWN)
        abort();
    free(text);
    return 0;
}

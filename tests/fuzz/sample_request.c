/* The input is a value of INSTR_SAMPLE. */
#include "sampler/request.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), why[128] = "";
    struct sample_request request;
    int error = text ? instr_sample_request_parse(&request, text, why, sizeof why) : 0;
    if (error && !why[0])
        abort();
    for (int i = 0; text && !error && i < request.count; i++)
        if (request.events[i].period < 1 || !request.events[i].name[0])
            abort();
    free(text);
    return 0;
}

/* The input is the memory of a Python string, and of a line table. */
#include "python/objects.h"

#include <stdlib.h>

static const uint8_t *memory;
static size_t memory_size;

static size_t read_input(void *to, const uintptr_t *from, size_t count, size_t size)
{
    if (count != 1 || *from > memory_size || size > memory_size - *from)
        return 0;
    memcpy(to, memory + *from, size);
    return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    memory = data;
    memory_size = size;
    for (size_t i = 0; size && i < sizeof python_layouts / sizeof *python_layouts; i++) {
        struct python_reader reader = {&python_layouts[i], read_input};
        char text[40];
        if (instr_python_read_string(&reader, 0, text, sizeof text) && strlen(text) >= sizeof text)
            abort();
        if (instr_python_read_line(&reader, 0, 1, (int64_t)data[0] - 2) <= 0)
            abort();
    }
    return 0;
}

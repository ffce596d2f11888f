#include "base/sized.h"

#include "base/error.h"

#include <string.h>

#define LARGEST_STRUCT 4096

void instr_copy_sized(void *copy, size_t copy_size, const void *given, size_t given_size)
{
    memset(copy, 0, copy_size);
    memcpy(copy, given, given_size < copy_size ? given_size : copy_size);
}

/* 0, with the cause in instr_last_error, if it cannot be right. */
static size_t size_given(const void *sized)
{
    uint32_t size = sized ? *(const uint32_t *)sized : 0;
    if (size >= 2 * sizeof size && size <= LARGEST_STRUCT)
        return size;
    instr_fail(INSTR_EINVAL, "a struct is missing, or its `size` is not its sizeof");
    return 0;
}

int instr_copy_options(void *to, size_t size, const void *from)
{
    size_t given = size_given(from);
    if (!given)
        return INSTR_EINVAL;
    for (size_t i = size; i < given; i++)
        if (((const char *)from)[i])
            return instr_fail(INSTR_EUNSUPPORTED, "an option needs a newer instr than %s",
                              instr_version());
    instr_copy_sized(to, size, from, given);
    return 0;
}

int instr_copy_result(void *to, const void *from, size_t size)
{
    size_t room = size_given(to);
    if (!room)
        return INSTR_EINVAL;
    instr_copy_sized(to, room, from, size);
    *(uint32_t *)to = size < room ? size : room;
    return 0;
}

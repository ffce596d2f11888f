/* The measurement and regions for Fortran: plain external subroutines, so no module file ties a
 * program to one compiler. A string's length arrives as a hidden last argument. */
#include <instr/instr.h>
#include <string.h>

enum { LONGEST_NAME = 255 };

static const char *terminated(char *copy, const char *name, size_t hidden_length)
{
    /* Older compilers pass an int, and leave the register's upper half undefined. */
    size_t length = (uint32_t)hidden_length;
    while (length > 0 && name[length - 1] == ' ')
        length--;
    length = length < LONGEST_NAME ? length : LONGEST_NAME;
    memcpy(copy, name, length);
    copy[length] = '\0';
    return copy;
}

INSTR_API void instr_region_begin_(const char *name, size_t length)
{
    char copy[LONGEST_NAME + 1];
    instr_region_begin(terminated(copy, name, length));
}

INSTR_API void instr_region_end_(const char *name, size_t length)
{
    char copy[LONGEST_NAME + 1];
    instr_region_end(terminated(copy, name, length));
}

INSTR_API void instr_start_(void)
{
    instr_start();
}

INSTR_API void instr_stop_(void)
{
    instr_stop();
}

/* The tests of `instr doctor --validate`, as the guest has no HDF5 for the whole command. */
#include "machine/validation.h"

#include <stdio.h>

int main(void)
{
    struct validation test;
    for (int i = 0; validation_run(i, &test); i++)
        printf("%s@%lld %s %lld %lld\n", test.event, (long long)test.threshold, test.status,
               (long long)test.measured, (long long)test.expected);
    return 0;
}

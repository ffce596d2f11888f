/* cmocka, with the headers that it needs first. */
#ifndef INSTR_TESTS_EVENTS_UNIT_H
#define INSTR_TESTS_EVENTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <instr/instr.h>
#include <string.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_fails(call, error, words)                                                           \
    do {                                                                                           \
        assert_int_equal(call, error);                                                             \
        if (!strstr(instr_last_error(), words))                                                    \
            fail_msg("'%s' does not say '%s'", instr_last_error(), words);                         \
    } while (0)

#endif

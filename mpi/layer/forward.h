/* Passes a call on with its arguments as they came, whatever their types. */
#ifndef INSTR_MPI_FORWARD_H
#define INSTR_MPI_FORWARD_H

#include "invocation.h"

#define FOR_1(X) X(0)
#define FOR_2(X) FOR_1(X), X(1)
#define FOR_3(X) FOR_2(X), X(2)
#define FOR_4(X) FOR_3(X), X(3)
#define FOR_5(X) FOR_4(X), X(4)
#define FOR_6(X) FOR_5(X), X(5)
#define FOR_7(X) FOR_6(X), X(6)
#define FOR_8(X) FOR_7(X), X(7)
#define FOR_9(X) FOR_8(X), X(8)
#define FOR_10(X) FOR_9(X), X(9)
#define FOR_11(X) FOR_10(X), X(10)
#define FOR_12(X) FOR_11(X), X(11)
#define FOR_13(X) FOR_12(X), X(12)
#define FOR_14(X) FOR_13(X), X(13)

#define WORD_TYPE(index) instr_word
#define WORD_VALUE(index) words[index]
#define CALL_WITH(count)                                                                           \
    case count:                                                                                    \
        return ((int (*)(FOR_##count(WORD_TYPE)))next)(FOR_##count(WORD_VALUE))

ALWAYS_INLINE int call_with_words(void *next, int count, const instr_word *words)
{
    switch (count) {
        CALL_WITH(1);
        CALL_WITH(2);
        CALL_WITH(3);
        CALL_WITH(4);
        CALL_WITH(5);
        CALL_WITH(6);
        CALL_WITH(7);
        CALL_WITH(8);
        CALL_WITH(9);
        CALL_WITH(10);
        CALL_WITH(11);
        CALL_WITH(12);
        CALL_WITH(13);
        CALL_WITH(14);
    default:
        return ((int (*)(void))next)();
    }
}

/* Returns MPI's error code, also where mpi_f08's caller leaves out ierror. */
ALWAYS_INLINE int forward(const invocation *call, void *next)
{
    if (!has(call, ROLE_ERROR))
        return call_with_words(next, call->entry->arity, call->arguments);
    int own = MPI_SUCCESS;
    int *given = pointer_argument(call, ROLE_ERROR), *error = given ? given : &own;
    *argument(call, ROLE_ERROR) = (instr_word)error;
    call_with_words(next, call->entry->arity, call->arguments);
    *argument(call, ROLE_ERROR) = (instr_word)given;
    return *error;
}

#endif

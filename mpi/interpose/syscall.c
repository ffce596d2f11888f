/* Notices a program that opens counters of its own, as PAPI does, so that instr's can yield. The C
 * library has no other way to call perf_event_open. */
#include "interpose/next.h"
#include "util/assembly.h"

#include <instr/layer.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

HIDDEN_FUNCTION(long, syscall, (long, ...))

/* Like the C library's, it takes six arguments however many there are. */
FOR_ASSEMBLY long instr_watch_syscall(long number, ...);
long instr_watch_syscall(long number, ...)
{
    va_list arguments;
    va_start(arguments, number);
    const struct perf_event_attr *attr = va_arg(arguments, void *);
    long a = va_arg(arguments, long), b = va_arg(arguments, long), c = va_arg(arguments, long);
    long d = va_arg(arguments, long), e = va_arg(arguments, long);
    va_end(arguments);
    long result = next_syscall()(number, attr, a, b, c, d, e);
    /* Only a call that succeeded is known to have a readable attr. */
    if (number == SYS_perf_event_open && result >= 0 && instr_layer_event_opened)
        instr_layer_event_opened(attr->type);
    return result;
}

FOR_ASSEMBLY void *instr_next_syscall;

static __attribute__((constructor)) void find_where_to_pass(void)
{
    __atomic_store_n(&instr_next_syscall, next_syscall(), __ATOMIC_RELAXED);
}

#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)

/* Other calls jump on, and leave no frame for samples to find. A tail call in C would write the
 * sixth argument back to the stack, over a variable of a caller that passed fewer. */
/* clang-format off */
#if defined(__x86_64__)
#define PASS_ON                                                                                    \
    "mov instr_next_syscall(%rip), %r11\n"                                                         \
    "cmp $" NUMBER(SYS_perf_event_open) ", %edi\n"                                                 \
    "je instr_watch_syscall\n"                                                                     \
    "test %r11, %r11\n"                                                                            \
    "jz instr_watch_syscall\n"                                                                     \
    "jmp *%r11\n"
#elif defined(__aarch64__)
#define PASS_ON                                                                                    \
    "adrp x16, instr_next_syscall\n"                                                               \
    "ldr x16, [x16, :lo12:instr_next_syscall]\n"                                                   \
    "cmp w0, " NUMBER(SYS_perf_event_open) "\n"                                                    \
    "b.eq 1f\n"                                                                                    \
    "cbz x16, 1f\n"                                                                                \
    "br x16\n"                                                                                     \
    "1: b instr_watch_syscall\n"
#endif
/* clang-format on */

__asm__(".weak syscall\n" ASSEMBLY_FUNCTION("syscall", BRANCH_TARGET PASS_ON));

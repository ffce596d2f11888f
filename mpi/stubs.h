/* The exported MPI names. A stub jumps, so that its wrapper has the program's return address and
 * arguments as they came. While it has no target, it goes by way of instr_mpi_bind. */
#ifndef INSTR_MPI_STUBS_H
#define INSTR_MPI_STUBS_H

#include "dispatch.h"
#include "generated.h"
#include "util/assembly.h"

/* clang-format off */
#if defined(__x86_64__)

#define JUMP(stub)                                                                                 \
    BRANCH_TARGET                                                                                  \
    "mov instr_mpi_targets+8*" #stub "(%rip), %r11\n"                                              \
    "test %r11, %r11\n"                                                                            \
    "jz 1f\n"                                                                                      \
    "jmp *%r11\n"                                                                                  \
    "1: mov $" #stub ", %r11d\n"                                                                   \
    "jmp instr_mpi_first_call\n"

#define PUSH(name) "push %" name "\n.cfi_adjust_cfa_offset 8\n"
#define POP(name) "pop %" name "\n.cfi_adjust_cfa_offset -8\n"
#define FIRST_CALL                                                                                 \
    PUSH("rax") PUSH("rdi") PUSH("rsi") PUSH("rdx") PUSH("rcx") PUSH("r8") PUSH("r9")              \
    "mov %r11d, %edi\n"                                                                            \
    "call instr_mpi_bind\n"                                                                        \
    "mov %rax, %r11\n"                                                                             \
    POP("r9") POP("r8") POP("rcx") POP("rdx") POP("rsi") POP("rdi") POP("rax")                     \
    "jmp *%r11\n"

#elif defined(__aarch64__)

#define JUMP(stub)                                                                                 \
    BRANCH_TARGET                                                                                  \
    "adrp x16, instr_mpi_targets+8*" #stub "\n"                                                    \
    "add x16, x16, :lo12:instr_mpi_targets+8*" #stub "\n"                                          \
    "ldar x16, [x16]\n"                                                                            \
    "cbz x16, 1f\n"                                                                                \
    "br x16\n"                                                                                     \
    "1: mov w17, " #stub "\n"                                                                      \
    "b instr_mpi_first_call\n"

#define FIRST_CALL                                                                                 \
    "stp x29, x30, [sp, -80]!\n"                                                                   \
    ".cfi_def_cfa_offset 80\n.cfi_offset x29, -80\n.cfi_offset x30, -72\n"                         \
    "stp x0, x1, [sp, 16]\nstp x2, x3, [sp, 32]\nstp x4, x5, [sp, 48]\nstp x6, x7, [sp, 64]\n"     \
    "mov w0, w17\n"                                                                                \
    "bl instr_mpi_bind\n"                                                                          \
    "mov x16, x0\n"                                                                                \
    "ldp x0, x1, [sp, 16]\nldp x2, x3, [sp, 32]\nldp x4, x5, [sp, 48]\nldp x6, x7, [sp, 64]\n"     \
    "ldp x29, x30, [sp], 80\n"                                                                     \
    ".cfi_def_cfa_offset 0\n.cfi_restore x29\n.cfi_restore x30\n"                                  \
    "br x16\n"

#endif

/* Only instr's own name has a size, so that samples there are instr's in a static link too. */
#define STUB_NAME(name, symbol)                                                                    \
    __asm__(".globl " #name "\n.set " #name ", instr_mpi_stub_" #symbol "\n.size " #name ", 0");
#define STUB(symbol, stub)                                                                         \
    __asm__(ASSEMBLY_FUNCTION("instr_mpi_stub_" #symbol, JUMP(stub))); STUB_NAME(symbol, symbol)
/* clang-format on */

__asm__(ASSEMBLY_FUNCTION("instr_mpi_first_call", FIRST_CALL));

#endif

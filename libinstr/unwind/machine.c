#include "unwind/machine.h"

#include "unwind/memory.h"
#include "util/context.h"

#include <signal.h>
#include <string.h>

#if defined(__x86_64__) && defined(__LP64__)

/* Where a ucontext_t has each register, and where the signal frame has the ucontext_t. */
static const uint8_t slots[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15};
#define SAVED_REGISTERS 16
#define OFFSET_OF_REGISTER(n) (offsetof(ucontext_t, uc_mcontext.gregs) + sizeof(greg_t) * slots[n])
#define OFFSET_OF_PC offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP])
#define CONTEXT_IN_FRAME 0

/* mov $15, %rax; syscall */
static const uint8_t sigreturn_code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};

/* The length of "call *operand" without prefixes, or 0 if this is something else. */
static int indirect_call_length(const uint8_t *code)
{
    if (code[0] != 0xff || (code[1] & 0x38) != 0x10)
        return 0;
    int mode = code[1] >> 6, operand = code[1] & 7;
    if (mode == 3)
        return 2;
    bool indexed = operand == 4;
    bool absolute = mode == 0 && (indexed ? code[2] & 7 : operand) == 5;
    return 2 + indexed + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

enum { PLT_ENTRY_BYTES = 12, DIRECT_CALL_BYTES = 5 };

/* The address of the pointer that a PLT entry jumps through; 0 if this code is none. */
static uintptr_t plt_slot(const uint8_t *code, uintptr_t address)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    size_t at = memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += code[at] == 0xf2; /* bnd */
    int32_t distance;
    memcpy(&distance, code + at + 2, sizeof distance);
    return code[at] == 0xff && code[at + 1] == 0x25 ? address + at + 6 + distance : 0;
}

uintptr_t instr_code_call_target(uintptr_t address)
{
    uint8_t code[DIRECT_CALL_BYTES + 1], entry[PLT_ENTRY_BYTES];
    int32_t distance;
    if (!instr_peek(code, address - sizeof code, sizeof code))
        return 0;
    memcpy(&distance, code + sizeof code - sizeof distance, sizeof distance);
    uintptr_t target = address + distance, slot = 0;
    if (code[0] == 0xff && code[1] == 0x15) /* as with -fno-plt */
        slot = target;
    else if (code[1] != 0xe8 || !instr_peek(entry, target, sizeof entry))
        return 0;
    else
        slot = plt_slot(entry, target);
    return !slot || instr_peek(&target, slot, sizeof target) ? target : 0;
}

bool instr_code_follows_call(uintptr_t address, uintptr_t *callee)
{
    enum { LONGEST = 7, DIRECT = DIRECT_CALL_BYTES };
    uint8_t code[LONGEST + 1] = {0}, target[PLT_ENTRY_BYTES];
    *callee = 0;
    /* A call at the very start of a mapping has nothing readable before it. */
    if (!instr_peek(code, address - LONGEST, LONGEST) &&
        !instr_peek(code + LONGEST - DIRECT, address - DIRECT, DIRECT))
        return false;
    int32_t distance;
    memcpy(&distance, code + LONGEST - sizeof distance, sizeof distance);
    if (code[LONGEST - DIRECT] == 0xe8 && instr_peek(target, address + distance, sizeof target)) {
        *callee = plt_slot(target, address + distance) ? 0 : address + distance;
        return true;
    }
    for (int length = 2; length <= LONGEST; length++)
        if (indirect_call_length(code + LONGEST - length) == length)
            return true;
    return false;
}

#elif defined(__aarch64__) && defined(__LP64__)

/* The stack pointer follows x30. */
#define SAVED_REGISTERS 32
#define OFFSET_OF_REGISTER(n) (offsetof(ucontext_t, uc_mcontext.regs) + sizeof(uint64_t) * (n))
#define OFFSET_OF_PC offsetof(ucontext_t, uc_mcontext.pc)
#define CONTEXT_IN_FRAME sizeof(siginfo_t)

/* mov x8, #139; svc #0 */
static const uint32_t sigreturn_code[] = {0xd2801168, 0xd4000001};

enum { PLT_ENTRY_WORDS = 3 };

/* The address of the pointer that a PLT entry jumps through; 0 if this code is none. */
static uintptr_t plt_slot(const uint32_t *code, uintptr_t address)
{
    size_t at = code[0] == 0xd503245f;         /* bti c */
    if ((code[at] & 0x9f00001f) != 0x90000010) /* adrp x16, and then ldr x17 */
        return 0;
    int64_t pages = (int64_t)((int32_t)(code[at] << 8) >> 13) * 4 + (code[at] >> 29 & 3);
    return ((address + at * sizeof *code) & -(uintptr_t)4096) + pages * 4096 +
           (code[at + 1] >> 10 & 0xfff) * sizeof address;
}

/* What a `bl` at `address` names; 0 for another instruction. */
static uintptr_t named_by(uint32_t code, uintptr_t address)
{
    return (code & 0xfc000000) == 0x94000000 ? address + ((int32_t)(code << 6) >> 4) : 0;
}

uintptr_t instr_code_call_target(uintptr_t address)
{
    uint32_t code, entry[PLT_ENTRY_WORDS];
    if (!instr_peek(&code, address - sizeof code, sizeof code))
        return 0;
    uintptr_t target = named_by(code, address - sizeof code);
    uintptr_t slot =
        target && instr_peek(entry, target, sizeof entry) ? plt_slot(entry, target) : 0;
    return !slot || instr_peek(&target, slot, sizeof target) ? target : 0;
}

bool instr_code_follows_call(uintptr_t address, uintptr_t *callee)
{
    uint32_t code, target[PLT_ENTRY_WORDS];
    *callee = 0;
    if (address % sizeof code || !instr_peek(&code, address - sizeof code, sizeof code))
        return false;
    uintptr_t named = named_by(code, address - sizeof code);
    if (!named)
        return (code & 0xfefff000) == 0xd63f0000; /* blr, with or without authentication */
    if (instr_peek(target, named, sizeof target) && !plt_slot(target, named))
        *callee = named;
    return true;
}

#else
#define LEAF_ONLY
#endif

#ifndef LEAF_ONLY

void instr_registers_of_context(struct instr_registers *registers, const ucontext_t *context)
{
    const char *bytes = (const char *)context;
    memcpy(&registers->pc, bytes + OFFSET_OF_PC, sizeof registers->pc);
    for (int i = 0; i < SAVED_REGISTERS; i++)
        memcpy(&registers->value[i], bytes + OFFSET_OF_REGISTER(i), sizeof(uintptr_t));
    registers->known = (uint32_t)((1ull << SAVED_REGISTERS) - 1);
}

bool instr_registers_of_signal_frame(struct instr_registers *registers, struct instr_span *memory,
                                     uintptr_t sp)
{
    uintptr_t context = sp + CONTEXT_IN_FRAME;
    for (int i = 0; i < SAVED_REGISTERS; i++)
        if (!instr_span_read(memory, context + OFFSET_OF_REGISTER(i), &registers->value[i],
                             sizeof(uintptr_t)))
            return false;
    registers->known = (uint32_t)((1ull << SAVED_REGISTERS) - 1);
    return instr_span_read(memory, context + OFFSET_OF_PC, &registers->pc, sizeof registers->pc);
}

bool instr_code_returns_from_signal(uintptr_t address)
{
    uint8_t code[sizeof sigreturn_code];
    return instr_peek(code, address, sizeof code) && memcmp(code, sigreturn_code, sizeof code) == 0;
}

#else

void instr_registers_of_context(struct instr_registers *registers, const ucontext_t *context)
{
    *registers = (struct instr_registers){.pc = instr_context_pc(context)};
}

bool instr_registers_of_signal_frame(struct instr_registers *registers, struct instr_span *memory,
                                     uintptr_t sp)
{
    (void)registers, (void)memory, (void)sp;
    return false;
}

bool instr_code_returns_from_signal(uintptr_t address)
{
    (void)address;
    return false;
}

bool instr_code_follows_call(uintptr_t address, uintptr_t *callee)
{
    (void)address;
    *callee = 0;
    return false;
}

uintptr_t instr_code_call_target(uintptr_t address)
{
    (void)address;
    return 0;
}

#endif

#include "unwind/machine.h"

#include "base/context.h"
#include "unwind/memory.h"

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

static bool is_plt_entry(const uint8_t *code)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    code += memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    code += code[0] == 0xf2; /* bnd */
    return code[0] == 0xff && code[1] == 0x25;
}

bool instr_code_follows_call(uintptr_t address, uintptr_t *callee)
{
    enum { LONGEST = 7, DIRECT = 5 };
    uint8_t code[LONGEST + 1] = {0}, target[8];
    *callee = 0;
    /* A call at the very start of a mapping has nothing readable before it. */
    if (!instr_peek(code, address - LONGEST, LONGEST) &&
        !instr_peek(code + LONGEST - DIRECT, address - DIRECT, DIRECT))
        return false;
    int32_t distance;
    memcpy(&distance, code + LONGEST - sizeof distance, sizeof distance);
    if (code[LONGEST - DIRECT] == 0xe8 && instr_peek(target, address + distance, sizeof target)) {
        *callee = is_plt_entry(target) ? 0 : address + distance;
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

static bool is_plt_entry(const uint32_t *code)
{
    code += code[0] == 0xd503245f;               /* bti c */
    return (code[0] & 0x9f00001f) == 0x90000010; /* adrp x16 */
}

bool instr_code_follows_call(uintptr_t address, uintptr_t *callee)
{
    uint32_t code, target[2];
    *callee = 0;
    if (address % sizeof code || !instr_peek(&code, address - sizeof code, sizeof code))
        return false;
    if ((code & 0xfc000000) != 0x94000000)        /* bl */
        return (code & 0xfefff000) == 0xd63f0000; /* blr, with or without authentication */
    uintptr_t named = address - sizeof code + ((int32_t)(code << 6) >> 4);
    if (instr_peek(target, named, sizeof target) && !is_plt_entry(target))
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

#endif

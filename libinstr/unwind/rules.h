/* What a walk needs to know of an address, from a cache that all threads share without a lock. */
#ifndef INSTR_UNWIND_RULES_H
#define INSTR_UNWIND_RULES_H

#include "unwind/cfi.h"
#include "unwind/modules.h"

struct instr_rule {
    struct instr_module *module;
    struct instr_frame_layout layout;
    int32_t callee; /* of the call before a return address, as a distance from it; 0 if unknown */
    uint8_t kind;   /* an instr_frame_kind */
    bool plausible; /* false for a return address that no call or signal can have left */
};

/* What one walk has learnt of the modules. Start with the epoch, and zero the rest. */
struct instr_rule_lookup {
    uint64_t epoch;
    const struct instr_module *loaded; /* the latest that it found to be so */
};

enum instr_address_kind {
    INSTR_ADDRESS_RUNNING,     /* this thread is executing it, so its module is mapped */
    INSTR_ADDRESS_INSTRUCTION, /* read from memory: may be anything */
    INSTR_ADDRESS_RETURN,      /* the same, and the instruction that counts is the one before it */
};

void instr_rule_prefetch(uintptr_t return_address);

/* False if the address is in no module. Safe in a signal handler. */
bool instr_rule_for(struct instr_rule_lookup *lookup, uintptr_t address,
                    enum instr_address_kind kind, struct instr_rule *rule);

/* Where the function starts that has this address and rule. Not cached. */
uintptr_t instr_rule_function_start(const struct instr_rule *rule, uintptr_t address);

#endif

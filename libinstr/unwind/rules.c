#include "unwind/rules.h"

#include "unwind/machine.h"

#include <string.h>

#define RULE_WORDS (sizeof(struct instr_rule) / sizeof(uintptr_t))
#define CACHE_BITS 12

/* The version is odd while a writer is at work. Nobody waits: a reader or writer that meets one
 * goes on without the cache. */
struct entry {
    uintptr_t version;
    uintptr_t address;
    uintptr_t rule[RULE_WORDS];
} __attribute__((aligned(64)));

/* Return addresses have a cache of their own, out of the way of the many sampled instructions.
 * An address may be in either entry of a pair. */
static struct entry caches[2][1 << CACHE_BITS];

static struct entry *pair_for(uintptr_t address, bool returns)
{
    size_t slot = (uint64_t)address * 0x9e3779b97f4a7c15u >> (64 - CACHE_BITS);
    return &caches[returns][slot & ~(size_t)1];
}

void instr_rule_prefetch(uintptr_t return_address)
{
    __builtin_prefetch(pair_for(return_address, true));
}

static bool read_entry(const struct entry *entry, uintptr_t address, struct instr_rule *rule)
{
    uintptr_t version = __atomic_load_n(&entry->version, __ATOMIC_ACQUIRE);
    if (!version || version % 2 || __atomic_load_n(&entry->address, __ATOMIC_ACQUIRE) != address)
        return false;
#pragma GCC unroll 16
    for (size_t i = 0; i < RULE_WORDS; i++) {
        uintptr_t word = __atomic_load_n(&entry->rule[i], __ATOMIC_ACQUIRE);
        memcpy((char *)rule + i * sizeof word, &word, sizeof word);
    }
    return __atomic_load_n(&entry->version, __ATOMIC_RELAXED) == version;
}

static void write_entry(struct entry *entry, uintptr_t address, const struct instr_rule *rule)
{
    uintptr_t version = __atomic_load_n(&entry->version, __ATOMIC_RELAXED);
    if (version % 2 || !__atomic_compare_exchange_n(&entry->version, &version, version + 1, false,
                                                    __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    uintptr_t words[RULE_WORDS];
    memcpy(words, rule, sizeof words);
    __atomic_store_n(&entry->address, address, __ATOMIC_RELEASE);
    for (size_t i = 0; i < RULE_WORDS; i++)
        __atomic_store_n(&entry->rule[i], words[i], __ATOMIC_RELEASE);
    __atomic_store_n(&entry->version, version + 2, __ATOMIC_RELEASE);
}

/* The address's own entry, if it has an outdated one, or else the one that was written less. */
static struct entry *entry_to_replace(struct entry *pair, uintptr_t address)
{
    for (int i = 0; i < 2; i++)
        if (__atomic_load_n(&pair[i].address, __ATOMIC_RELAXED) == address)
            return &pair[i];
    return &pair[__atomic_load_n(&pair[1].version, __ATOMIC_RELAXED) <
                 __atomic_load_n(&pair[0].version, __ATOMIC_RELAXED)];
}

static void check_return_address(uintptr_t address, struct instr_rule *rule)
{
    uintptr_t callee = 0;
    rule->plausible = rule->kind == INSTR_FRAME_SIGNAL || instr_code_follows_call(address, &callee);
    rule->callee = callee ? (int32_t)(callee - address) : 0;
}

static struct instr_span tables_of(const struct instr_module *module, bool is_running)
{
    return (struct instr_span){module->image.tables_low, module->image.tables_high,
                               .mapped = module->permanent || is_running};
}

uintptr_t instr_rule_function_start(const struct instr_rule *rule, uintptr_t address)
{
    struct instr_span tables = tables_of(rule->module, false);
    struct instr_cfi_entry entry;
    return instr_cfi_find(&tables, rule->module->image.frame_header, address, &entry) ? entry.start
                                                                                      : address;
}

__attribute__((noinline)) static void work_out(uintptr_t address, enum instr_address_kind kind,
                                               struct instr_rule *rule)
{
    const struct instr_image *image = &rule->module->image;
    struct instr_span tables = tables_of(rule->module, kind == INSTR_ADDRESS_RUNNING);
    bool returns = kind == INSTR_ADDRESS_RETURN;
    rule->kind = instr_cfi_describe(&tables, image->frame_header, address - returns, &rule->layout);
    if (rule->kind == INSTR_FRAME_UNDESCRIBED && instr_code_returns_from_signal(address))
        rule->kind = INSTR_FRAME_SIGNAL;
    if (returns)
        check_return_address(address, rule);
}

bool instr_rule_for(struct instr_rule_lookup *lookup, uintptr_t address,
                    enum instr_address_kind kind, struct instr_rule *rule)
{
    bool returns = kind == INSTR_ADDRESS_RETURN;
    struct entry *pair = pair_for(address, returns);
    bool cached = read_entry(&pair[0], address, rule) || read_entry(&pair[1], address, rule);
    if (!cached || (rule->module != lookup->loaded && !rule->module->permanent &&
                    !instr_module_is_loaded(rule->module, lookup->epoch))) {
        /* Epoch 0: what is read directly must not rest on an earlier finding. */
        struct instr_module *module = instr_module_at(address - returns, 0);
        if (!module)
            return false;
        *rule = (struct instr_rule){.module = module, .plausible = true};
        work_out(address, kind, rule);
        write_entry(entry_to_replace(pair, address), address, rule);
    }
    if (!rule->module->permanent)
        lookup->loaded = rule->module;
    return true;
}

/* Turns addresses and stacks into table cells. */
#include "unwind/modules.h"
#include "unwind/runtimes.h"
#include "unwind/source_lines.h"
#include "unwind/tree.h"
#include "unwind/walk.h"

#include <errno.h>

#define REMEMBERED_STEPS 96
#define WORKSPACE_BITS 6
#define WORKSPACES (1 << WORKSPACE_BITS)

/* Frames are too many for the stack of a signal handler, which may be a coroutine's. */
struct workspace {
    bool busy;
    /* The path that was last taken through the tree, from its root. The next mostly shares it. */
    size_t depth;
    struct step {
        int64_t cell;
        uint32_t node;
    } path[REMEMBERED_STEPS];
    struct instr_frames frames;
    struct instr_splice splice;
} __attribute__((aligned(4096)));

static struct workspace workspaces[WORKSPACES];

/* A thread gets the same one each time, unless that is in use. */
static struct workspace *claim_workspace(struct instr_stack_bounds *bounds)
{
    size_t first = (uint64_t)bounds->high * 0x9e3779b97f4a7c15u >> (64 - WORKSPACE_BITS);
    for (size_t i = 0; i < WORKSPACES; i++) {
        struct workspace *workspace = &workspaces[(first + i) % WORKSPACES];
        if (!__atomic_exchange_n(&workspace->busy, true, __ATOMIC_ACQUIRE))
            return workspace;
    }
    return NULL;
}

static uint32_t add_path(struct workspace *workspace, size_t skipped)
{
    const struct instr_frames *frames = &workspace->frames;
    uint32_t node = 0;
    for (size_t level = 0; level + skipped < frames->count; level++) {
        int64_t cell = frames->cells[frames->count - 1 - level];
        if (level < workspace->depth && workspace->path[level].cell == cell) {
            node = workspace->path[level].node;
            continue;
        }
        node = instr_tree_child(node, cell, level + skipped + 1 == frames->count);
        if (!node)
            return instr_tree_folded(frames->cells[skipped]);
        if (level < REMEMBERED_STEPS) {
            workspace->path[level] = (struct step){cell, node};
            workspace->depth = level + 1;
        }
    }
    return node;
}

__attribute__((noinline)) int64_t instr_unwind_stack(struct instr_stack_bounds *bounds,
                                                     const void *context)
{
    struct workspace *workspace = claim_workspace(bounds);
    if (!workspace)
        return instr_tree_child(0, INSTR_STACK_INCOMPLETE, false);
    int saved_errno = errno;
    struct instr_registers registers;
    if (context)
        instr_registers_of_context(&registers, context);
    else
        instr_registers_here(&registers);
    instr_walk(bounds, &registers, &workspace->frames);
    instr_runtimes_splice(bounds->thread, true, &workspace->frames, &workspace->splice);
    bool starts_here = !context && INSTR_CAN_UNWIND;
    uint32_t node = add_path(workspace, starts_here);
    __atomic_store_n(&workspace->busy, false, __ATOMIC_RELEASE);
    errno = saved_errno;
    return node;
}

int64_t instr_unwind_blocked_stack(struct instr_stack_bounds *bounds, uintptr_t sp, uintptr_t pc)
{
    struct workspace *workspace = claim_workspace(bounds);
    if (!workspace)
        return instr_tree_child(0, INSTR_STACK_INCOMPLETE, false);
    instr_walk_blocked(bounds, sp, pc, &workspace->frames);
    instr_runtimes_splice(bounds->thread, false, &workspace->frames, &workspace->splice);
    uint32_t node = add_path(workspace, 0);
    __atomic_store_n(&workspace->busy, false, __ATOMIC_RELEASE);
    return node;
}

int64_t instr_unwind_address(uintptr_t instruction)
{
    int64_t line = instr_source_line_cell(instruction);
    if (!instruction || line)
        return line;
    int saved_errno = errno;
    const struct instr_module *module = instr_module_at(instruction, instr_modules_epoch());
    errno = saved_errno;
    return instr_module_cell(module, instruction);
}

#include "unwind/runtimes.h"

#include "unwind/modules.h"
#include "unwind/source_lines.h"

#include <errno.h>
#include <instr/layer.h>
#include <string.h>

enum { MOST_RUNTIMES = 4, PAGE_BITS = 12, KNOWN_PAGES = 256 };

static struct runtime {
    instr_runtime hooks;
    int64_t loop; /* as a cell */
} runtimes[MOST_RUNTIMES];
static int runtime_count;

/* The address of a page that has call sites, plus 1 for native code, or 2 and a runtime's number.
 */
static uintptr_t known_pages[KNOWN_PAGES];

int instr_runtimes_add(const instr_runtime *runtime)
{
    int64_t loop = instr_unwind_address(runtime->loop);
    if (runtime->size < sizeof *runtime || !runtime->frames || !(loop >> INSTR_MODULE_SHIFT))
        return INSTR_EINVAL;
    if (runtime_count == MOST_RUNTIMES)
        return INSTR_ETOOMANY;
    runtimes[runtime_count++] = (struct runtime){*runtime, loop};
    return 0;
}

bool instr_runtimes_exist(void)
{
    return runtime_count;
}

static bool is_in_loop(const struct runtime *runtime, int64_t cell)
{
    return (uint64_t)(cell - runtime->loop) < runtime->hooks.loop_size;
}

static bool is_replaced(const struct runtime *runtime, int64_t cell)
{
    return runtime->hooks.flags & INSTR_RUNTIME_OWNS_MODULE
               ? cell >> INSTR_MODULE_SHIFT == runtime->loop >> INSTR_MODULE_SHIFT
               : is_in_loop(runtime, cell);
}

/* Each frame of the loop stands for the frames up to an entry. The compiler may have moved a part
 * of the loop elsewhere, so the outermost replaced frame takes all that are left. */
static void splice(const struct runtime *runtime, const instr_thread *thread, bool is_own_thread,
                   struct instr_frames *frames, struct instr_splice *room)
{
    size_t end = frames->count, kept = 0, next = 0;
    while (end && !is_replaced(runtime, frames->cells[end - 1]))
        end--;
    size_t count =
        end ? runtime->hooks.frames(thread, is_own_thread, room->frames, INSTR_MAX_RUNTIME_FRAMES)
            : 0;
    if (!count)
        return;
    bool is_cut = false;
    for (size_t at = 0; at < frames->count && !is_cut; at++) {
        bool takes_rest = at + 1 == end,
             takes = takes_rest || is_in_loop(runtime, frames->cells[at]);
        if (!is_replaced(runtime, frames->cells[at]))
            room->cells[kept++] = frames->cells[at];
        for (; takes && next < count && kept < INSTR_MAX_FRAMES - 1; next++) {
            const instr_runtime_frame *frame = &room->frames[next];
            if (!(frame->flags & INSTR_FRAME_HIDDEN))
                room->cells[kept++] =
                    instr_source_line_cell(frame->address) ?: INSTR_STACK_NO_MODULE;
            takes = takes_rest || !(frame->flags & INSTR_FRAME_ENTRY);
        }
        is_cut = kept >= INSTR_MAX_FRAMES - 1 || next == INSTR_MAX_RUNTIME_FRAMES;
    }
    if (is_cut)
        room->cells[kept++] = INSTR_STACK_INCOMPLETE;
    memcpy(frames->cells, room->cells, kept * sizeof *room->cells);
    frames->count = kept;
}

void instr_runtimes_splice(const instr_thread *thread, bool is_own_thread,
                           struct instr_frames *frames, struct instr_splice *room)
{
    for (int i = 0; i < runtime_count && thread; i++)
        splice(&runtimes[i], thread, is_own_thread, frames, room);
}

/* The thread's later calls from a native module need not come here. */
__attribute__((noinline)) static uintptr_t owner_of_site(struct instr_layer_thread *thread,
                                                         uintptr_t site)
{
    int saved_errno = errno;
    const struct instr_module *module = instr_module_at(site, instr_modules_epoch());
    errno = saved_errno;
    if (!module)
        return 1;
    for (int i = 0; i < runtime_count; i++)
        if (runtimes[i].hooks.bindings && strstr(module->path, runtimes[i].hooks.bindings))
            return 2 + (uintptr_t)i;
    thread->native_low = module->image.code_low;
    thread->native_size = module->image.code_high - module->image.code_low;
    return 1;
}

uintptr_t instr_layer_site(struct instr_layer_thread *thread, uintptr_t site)
{
    /* A prime, so that no loop keeps in step with it. */
    enum { CALLS_A_LOOK = 251 };
    uintptr_t page = site >> PAGE_BITS << PAGE_BITS;
    uintptr_t *known = &known_pages[(site >> PAGE_BITS) % KNOWN_PAGES];
    uintptr_t owner = __atomic_load_n(known, __ATOMIC_RELAXED) - page;
    if (owner - 1 > MOST_RUNTIMES || (owner == 1 && thread->call.sequence % CALLS_A_LOOK == 0)) {
        owner = owner_of_site(thread, site);
        __atomic_store_n(known, page + owner, __ATOMIC_RELAXED);
    }
    uintptr_t line = owner > 1 ? runtimes[owner - 2].hooks.caller(&thread->info) : 0;
    return line ? line + 1 : site;
}

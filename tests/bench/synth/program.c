#include "program.h"

#include "store/memory.h"
#include "unwind/unwind.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile double field[8];

#define WORK field[0] += field[1] * field[2], field[3] -= field[4] * field[5], field[6] *= field[7]
#define DEFINE(part, action)                                                                       \
    __attribute__((noinline)) static void part##_##action(void)                                    \
    {                                                                                              \
        field[0] = __COUNTER__, WORK, WORK;                                                        \
    }
#define LIST(part, action) part##_##action,

/* clang-format off */
#define ACTIONS(EACH, part)                                                                        \
    EACH(part, advance) EACH(part, update) EACH(part, exchange) EACH(part, assemble)               \
    EACH(part, sweep) EACH(part, residual) EACH(part, smooth) EACH(part, interpolate)              \
    EACH(part, pack) EACH(part, unpack) EACH(part, flux) EACH(part, gradient)                      \
    EACH(part, limit) EACH(part, stencil) EACH(part, norm) EACH(part, kernel)
#define FUNCTIONS(EACH)                                                                            \
    ACTIONS(EACH, hydro) ACTIONS(EACH, pressure) ACTIONS(EACH, multigrid) ACTIONS(EACH, chemistry) \
    ACTIONS(EACH, radiation) ACTIONS(EACH, particles) ACTIONS(EACH, mesh) ACTIONS(EACH, gravity)   \
    ACTIONS(EACH, diffusion) ACTIONS(EACH, boundary) ACTIONS(EACH, tracer) ACTIONS(EACH, output)
FUNCTIONS(DEFINE) DEFINE(time, loop) DEFINE(solver, main)
static void (*const functions[])(void) = {FUNCTIONS(LIST)};
/* clang-format on */

enum { PARTS = 12, ACTION_COUNT = 16, OFFSETS = 32 };

static uintptr_t load_bias;

static int note_own_module(struct dl_phdr_info *module, size_t size, void *build_id)
{
    (void)size;
    load_bias = module->dlpi_addr;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        const char *next = (const char *)(load_bias + part->p_vaddr), *end = next + part->p_memsz;
        while (part->p_type == PT_NOTE && next < end) {
            const ElfW(Nhdr) *note = (const void *)next;
            const uint8_t *bytes = (const uint8_t *)(note + 1) + (note->n_namesz + 3) / 4 * 4;
            for (size_t i = 0; note->n_type == NT_GNU_BUILD_ID && i < note->n_descsz && i < 64; i++)
                sprintf((char *)build_id + 2 * i, "%02x", bytes[i]);
            next = (const char *)bytes + (note->n_descsz + 3) / 4 * 4;
        }
    }
    return 1;
}

static int add_frame(struct program *program, int parent, void (*function)(void), int64_t offset)
{
    int64_t address = (int64_t)((uintptr_t)function - load_bias) + offset;
    program->frames[program->frame_count] =
        (struct program_frame){parent, INT64_C(1) << INSTR_MODULE_SHIFT | address};
    return program->frame_count++;
}

/* A call from `parent` into one of its part's functions, at an address of its own. */
static int add_call(struct program *program, int parent, int part, int64_t action, uint64_t *random)
{
    return add_frame(program, parent, functions[part * ACTION_COUNT + action % ACTION_COUNT],
                     random_below(random, OFFSETS));
}

void program_create(struct program *program, int leaf_count)
{
    static const struct program_site calls[] = {
        {"MPI_Irecv"}, {"MPI_Isend"}, {"MPI_Waitall"}, {"MPI_Send"}, {"MPI_Recv"}};
    if (!realpath("/proc/self/exe", program->path))
        strcpy(program->path, "synth-run");
    dl_iterate_phdr(note_own_module, program->build_id);
    int inner_count = leaf_count / 3 + PARTS;
    size_t most = 3 + inner_count + leaf_count + PROGRAM_SITES;
    int *parts = memory_array(most, sizeof *parts), *depths = memory_array(most, sizeof *depths);
    program->frames = memory_array(most, sizeof *program->frames);
    program->frame_count = 1;
    uint64_t random = 1;
    int loop = add_frame(program, add_frame(program, 0, solver_main, 8), time_loop, 8);

    for (int i = 0; i < inner_count; i++) {
        int parent = i < PARTS ? loop : loop + 1 + (int)random_below(&random, i);
        int part = i < PARTS ? i : parts[parent], depth = i < PARTS ? 0 : depths[parent] + 1;
        int frame = add_call(program, parent, part, depth ? depth + i % 2 : 0, &random);
        parts[frame] = part;
        depths[frame] = depth;
    }
    program->first_leaf = program->frame_count;
    program->leaf_count = leaf_count;
    for (int i = 0; i < leaf_count; i++) {
        int parent = loop + 1 + (int)random_below(&random, inner_count);
        add_call(program, parent, parts[parent], 8 + random_below(&random, 8), &random);
    }
    for (int i = 0; i < PROGRAM_SITES; i++) {
        struct program_site *site = &program->sites[i];
        *site = i ? calls[i % 5] : (struct program_site){"MPI_Allreduce"};
        site->size = i ? 4096 << i % 7 : 8;
        site->frame = add_call(program, loop + 1 + i % PARTS, i % PARTS, 14 - i / PARTS, &random);
    }
    free(parts);
    free(depths);
}

/* Kokkos kernels and regions. Kokkos loads the library that a variable names and looks up the
 * kokkosp_ functions in it, so this plugin names its own file there. */
#include <dlfcn.h>
#include <instr/plugin.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME, KIND, CALLS, TIME };
enum { MOST_NESTED = 16 };

static const instr_column columns[] = {
    {"name", INSTR_STRING, INSTR_KEY, 0, NULL, "The kernel's label"},
    {"kind", INSTR_STRING, INSTR_KEY, INSTR_UNFOLDED, NULL, "for, reduce, scan or deep_copy"},
    {"calls", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, NULL, "Launches"},
    {"time", INSTR_DURATION, INSTR_SUM, INSTR_HEADLINE, NULL, "From launch to the fence after it"},
};

struct nesting {
    int kernel_depth, region_depth;
    struct {
        int64_t *row; /* NULL if it began in a pause */
        uint64_t start;
    } kernels[MOST_NESTED];
    char *regions[INSTR_MAX_REGION_DEPTH]; /* Kokkos ends a region without naming it */
};

static const instr_host *host; /* NULL until the plugin has started */
static instr_table *table;
static const char *own_path; /* found at the start, as later hooks must not use the loader */
static bool was_called;

static struct nesting *own_nesting(void)
{
    const instr_host *started = __atomic_load_n(&host, __ATOMIC_ACQUIRE);
    const instr_thread *thread = started ? started->thread() : NULL;
    return thread ? started->thread_state(started, thread) : NULL;
}

static void begin_kernel(const char *name, const char *kind)
{
    struct nesting *nesting = own_nesting();
    if (!nesting || nesting->kernel_depth++ >= MOST_NESTED)
        return;
    int64_t *row = NULL;
    if (host->measuring()) {
        row = host->row(table, host->thread(), (int64_t[]){host->string(name), host->string(kind)});
        instr_cell_add(&row[CALLS], 1);
    }
    nesting->kernels[nesting->kernel_depth - 1].row = row;
    nesting->kernels[nesting->kernel_depth - 1].start = host->ticks();
}

static void end_kernel(void)
{
    struct nesting *nesting = own_nesting();
    if (!nesting || nesting->kernel_depth == 0 || --nesting->kernel_depth >= MOST_NESTED)
        return;
    int64_t *row = nesting->kernels[nesting->kernel_depth].row;
    if (row)
        instr_cell_add(&row[TIME],
                       (int64_t)(host->ticks() - nesting->kernels[nesting->kernel_depth].start));
}

#define KERNEL_HOOKS(kind)                                                                         \
    INSTR_API void kokkosp_begin_parallel_##kind(const char *name, uint32_t device, uint64_t *id)  \
    {                                                                                              \
        (void)device;                                                                              \
        *id = 0;                                                                                   \
        begin_kernel(name, #kind);                                                                 \
    }                                                                                              \
    INSTR_API void kokkosp_end_parallel_##kind(uint64_t id)                                        \
    {                                                                                              \
        (void)id;                                                                                  \
        end_kernel();                                                                              \
    }
KERNEL_HOOKS(for)
KERNEL_HOOKS(reduce)
KERNEL_HOOKS(scan)

struct memory_space {
    char name[64];
};

/* The source and the size follow; they are not needed. */
INSTR_API void kokkosp_begin_deep_copy(struct memory_space space, const char *destination)
{
    (void)space;
    begin_kernel(destination, "deep_copy");
}

INSTR_API void kokkosp_end_deep_copy(void)
{
    end_kernel();
}

INSTR_API void kokkosp_push_profile_region(const char *name)
{
    struct nesting *nesting = own_nesting();
    if (!nesting || nesting->region_depth++ >= INSTR_MAX_REGION_DEPTH)
        return;
    if ((nesting->regions[nesting->region_depth - 1] = strdup(name)))
        host->region_begin(name);
}

INSTR_API void kokkosp_pop_profile_region(void)
{
    struct nesting *nesting = own_nesting();
    if (!nesting || nesting->region_depth == 0 || --nesting->region_depth >= INSTR_MAX_REGION_DEPTH)
        return;
    char *name = nesting->regions[nesting->region_depth];
    if (name)
        host->region_end(name);
    free(name);
}

/* Kokkos passes its version and devices, which are not needed. */
INSTR_API void kokkosp_init_library(void)
{
    __atomic_store_n(&was_called, true, __ATOMIC_RELAXED);
}

/* Older releases read only the second. Newer ones warn in the job's output if it is set. */
static const char *const variables[] = {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"};

static const char *variable; /* found at the start: at the end, the loader may be locked */

struct search {
    uintptr_t address; /* in Kokkos, or 0 for the program itself, which is listed first */
    bool has[2];       /* each of the variables' names */
};

static int search_module(struct dl_phdr_info *module, size_t size, void *user)
{
    (void)size;
    struct search *search = user;
    const ElfW(Phdr) *first = module->dlpi_phdr, *end = first + module->dlpi_phnum;
    bool is_wanted = !search->address;
    for (const ElfW(Phdr) *part = first; part < end; part++)
        is_wanted |= part->p_type == PT_LOAD &&
                     search->address - (module->dlpi_addr + part->p_vaddr) < part->p_memsz;
    for (const ElfW(Phdr) *part = first; is_wanted && part < end; part++)
        for (int i = 0; i < 2; i++)
            if (part->p_type == PT_LOAD && (part->p_flags & (PF_R | PF_W)) == PF_R)
                search->has[i] |=
                    memmem((void *)(module->dlpi_addr + part->p_vaddr), part->p_filesz,
                           variables[i], strlen(variables[i])) != NULL;
    return is_wanted;
}

/* Kokkos has no call that tells its release, and is often linked statically. But the names that it
 * reads are among its constants. */
static const char *variable_to_set(void)
{
    struct search search = {(uintptr_t)dlsym(RTLD_DEFAULT, "_ZN6Kokkos8finalizeEv")};
    dlerror();
    dl_iterate_phdr(search_module, &search);
    return variables[search.has[1] && !search.has[0]];
}

/* Not setenv, which may free the list while one of MPI's threads reads it. */
static bool name_in_environment(const char *path)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **extended = calloc(count + 2, sizeof *extended);
    if (!extended || asprintf(&extended[0], "%s=%s", variable, path) < 0) {
        free(extended);
        return false;
    }
    if (count)
        memcpy(extended + 1, environ, count * sizeof *extended);
    __atomic_store_n(&environ, extended, __ATOMIC_RELEASE);
    return true;
}

static int start(const instr_host *given)
{
    Dl_info info;
    own_path = dladdr(&table, &info) ? info.dli_fname : "kokkos.so";
    variable = variable_to_set();
    const char *chosen = getenv(variables[0]) ? getenv(variables[0]) : getenv(variables[1]);
    if (chosen && !strstr(chosen, "instr/kokkos.so"))
        return given->fail(given, "Kokkos takes one tool, and %s is chosen; unset %s and %s",
                           chosen, variables[0], variables[1]);
    if (!chosen && !name_in_environment(own_path))
        return given->fail(given, "out of memory");
    table = given->table(given, &(instr_table_spec){INSTR_TABLE_OF(columns),
                                                    .scope = INSTR_PER_THREAD, .name = "kernels",
                                                    .version = 1, .description = "Kokkos kernels"});
    __atomic_store_n(&host, given, __ATOMIC_RELEASE);
    return 0;
}

static void stop(void)
{
    if (!__atomic_load_n(&was_called, __ATOMIC_RELAXED))
        host->log(host, INSTR_LOG_WARNING,
                  "no kernels were measured, as Kokkos did not start after MPI_Init; if it starts "
                  "earlier, set %s=%s",
                  variable, own_path);
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER,
        .name = "kokkos",
        .description = "Kokkos kernels and regions by name, through the Kokkos tools hooks",
        .thread_state_size = sizeof(struct nesting),
        .start = start,
        .stop = stop,
    };
    return &plugin;
}

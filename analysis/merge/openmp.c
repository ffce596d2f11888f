#include "merge/openmp.h"

#include "merge/markers.h"
#include "merge/reparent.h"
#include "merge/tables.h"
#include "store/memory.h"
#include "store/path.h"
#include "symbols/runtimes.h"

#include <stdlib.h>
#include <string.h>

/* Beyond these, a worker's paths stay at the root. */
enum { MOST_OPENERS = 64, MOST_REPARENTINGS = 2000000 };

enum { SEVERAL = -1 };

enum marker { REGION, IDLE, LOCK, MARKER_COUNT };

enum role {
    PROGRAM,
    LIBRARY,      /* a common one, or MPI */
    QUERY,        /* a function of OpenMP's that waits for nothing, and keeps its frames */
    SERVICE,      /* what a runtime calls of the C library; or no code */
    RUNTIME,      /* this and the next are OpenMP's */
    RUNTIME_CALL, /* calls a region's body */
    RUNTIME_LOCK,
};

struct location {
    enum role role;
    int64_t module, function; /* the real one */
    int64_t markers;          /* in a runtime: the first of its marker locations */
    int64_t source;           /* in an outlined function: a location for its directive */
    int64_t host;             /* where a region is opened: the `source` of its body */
};

/* What is known at the end of one of the given paths. */
struct walk {
    int64_t stack; /* rewritten, up to where it entered the runtime */
    int64_t site;  /* the last location outside the runtime */
    int64_t markers;
    enum role first, last; /* of the runtime's frames; PROGRAM outside it */
    bool has_program, in_region, in_query;
};

/* A function with which a thread's work in a region begins. */
struct body {
    int64_t function;
    bool is_outlined;
    int64_t *openers;
    size_t opener_count;
};

struct rewriter {
    struct code *code;
    const struct location_facts *facts;
    struct location *locations;
    struct paths paths;
    struct keyset openers; /* stacks that end in the REGION marker */
    struct keyset entries; /* opener, module, entry: the bodies that it was seen to run */
};

static bool contains_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

static enum role role_of(const char *library, const char *name)
{
    static const char *const runtime[] = {"GOMP_", "gomp_", "__kmp", NULL};
    static const char *const queries[] = {"omp_get_",  "omp_in_",      "omp_set_num_",
                                          "omp_init_", "omp_destroy_", NULL};
    static const char *const calls[] = {"GOMP_parallel", "__kmp_invoke_microtask", NULL};
    static const char *const locks[] = {
        "GOMP_critical_",   "GOMP_atomic_",    "GOMP_ordered_",
        "gomp_mutex_lock",  "omp_set_lock",    "omp_set_nest_lock",
        "omp_unset_",       "__kmpc_critical", "__kmpc_set_lock",
        "__kmpc_set_nest_", "__kmpc_ordered",  "__kmpc_end_critical",
        "__kmpc_unset_",    "__kmp_acquire_",  NULL};
    static const char *const services[] = {
        "pthread_",      "sched_",       "syscall", "alloc", "free",
        "clock_gettime", "gettimeofday", "_tls_",   "[",     NULL};
    if (string_starts_with_any(name, queries))
        return QUERY;
    if (library_is_openmp(library) || string_starts_with_any(name, runtime))
        return string_starts_with_any(name, locks)   ? RUNTIME_LOCK
               : string_starts_with_any(name, calls) ? RUNTIME_CALL
                                                     : RUNTIME;
    if (*library && !library_is_common(library))
        return PROGRAM;
    return contains_any(name, services) ? SERVICE : LIBRARY;
}

static int64_t add_location(struct code *code, int64_t function, int line)
{
    const int64_t *cells = table_row(code->functions, function);
    table_append(code->locations,
                 (int64_t[]){(int64_t)code->locations->row_count, cells[FUNCTIONS_MODULE], 0,
                             (int64_t)code->frames->row_count, 1});
    table_append(code->frames,
                 (int64_t[]){(int64_t)code->frames->row_count, function, cells[FUNCTIONS_FILE],
                             line ? line : cells[FUNCTIONS_LINE]});
    return (int64_t)code->locations->row_count - 1;
}

static int64_t add_markers(struct code *code, int64_t module)
{
    static const char *const names[MARKER_COUNT] = {MARKER_REGION, MARKER_IDLE, MARKER_LOCK};
    for (int i = 0; i < MARKER_COUNT; i++) {
        int64_t function = (int64_t)code->functions->row_count;
        table_append(code->functions, (int64_t[]){function, string_id(names[i]), 0, 0, 0, module,
                                                  string_id(function_kinds[KIND_MARKER])});
        add_location(code, function, 0);
    }
    return (int64_t)code->locations->row_count - MARKER_COUNT;
}

static int64_t function_at(const struct code *code, int64_t location, bool innermost)
{
    const int64_t *cells = table_row(code->locations, location);
    int64_t frame = cells[LOCATIONS_FIRST_FRAME] + (innermost ? 0 : cells[LOCATIONS_FRAMES] - 1);
    return table_cell(code->frames, frame, FRAMES_FUNCTION);
}

/* Returns whether any is in a runtime. */
static bool classify_locations(struct rewriter *self)
{
    struct code *code = self->code;
    size_t count = code->locations->row_count;
    int64_t *markers = memory_array(code->modules->row_count, sizeof *markers);
    int64_t *sources = memory_array(count, sizeof *sources);
    struct keyset directives = {.width = 2};
    self->locations = memory_array(count, sizeof *self->locations);
    bool has_runtime = false;
    for (size_t i = 1; i < count; i++) {
        int64_t module = table_cell(code->locations, i, LOCATIONS_MODULE);
        int64_t function = function_at(code, (int64_t)i, false);
        enum role role = role_of(path_base_name(table_text(code->modules, module, MODULES_PATH)),
                                 table_text(code->functions, function, FUNCTIONS_NAME));
        has_runtime |= role >= RUNTIME;
        if (role >= RUNTIME && !markers[module])
            markers[module] = add_markers(code, module);
        self->locations[i] = (struct location){role, module, function, markers[module]};
        if (!self->facts[i].is_outlined)
            continue;
        int64_t *source =
            &sources[keyset_add(&directives, (int64_t[]){function, self->facts[i].line})];
        self->locations[i].source = *source =
            *source ? *source : add_location(code, function, self->facts[i].line);
    }
    free(markers);
    free(sources);
    keyset_clear(&directives);
    return has_runtime;
}

/* ---- The runtime's frames ---- */

/* A worker's region has no caller yet. */
static int64_t open_region(struct rewriter *self, const struct walk *walk)
{
    if (walk->in_region)
        return walk->stack;
    if (!walk->has_program)
        return paths_stack(&self->paths, 0, walk->markers + REGION);
    int64_t host = self->locations[walk->site].host;
    int64_t caller = walk->stack;
    /* A tail call leaves no frame of the function that opened the region. */
    if (host > 0 &&
        function_at(self->code, host, true) != function_at(self->code, walk->site, true))
        caller = paths_stack(&self->paths, caller, host);
    int64_t opener = paths_stack(&self->paths, caller, walk->markers + REGION);
    keyset_add(&self->openers, &opener);
    return opener;
}

static void note_body(struct rewriter *self, const struct walk *walk, int64_t opener, int64_t at)
{
    const struct location *body = &self->locations[at];
    int64_t *host = &self->locations[walk->site].host;
    keyset_add(&self->entries, (int64_t[]){opener, body->module, (int64_t)self->facts[at].entry});
    if (walk->last != RUNTIME_CALL || !body->source)
        return;
    if (*host && (*host == SEVERAL || function_at(self->code, *host, true) != body->function))
        *host = SEVERAL;
    else if (!*host || body->source < *host)
        *host = body->source;
}

static struct walk step(struct rewriter *self, struct walk walk, int64_t at)
{
    const struct location *location = &self->locations[at];
    if (location->role >= RUNTIME && !walk.in_query) {
        walk.markers = location->markers;
        walk.first = walk.first ? walk.first : location->role;
        walk.last = location->role;
        return walk;
    }
    if (walk.first && (location->role == SERVICE || walk.last == SERVICE)) {
        walk.last = SERVICE;
        return walk;
    }
    int64_t caller = walk.first ? open_region(self, &walk) : walk.stack;
    if (walk.first && walk.has_program && !walk.in_region)
        note_body(self, &walk, caller, at);
    return (struct walk){paths_stack(&self->paths, caller, at), at,
                         .has_program = walk.has_program || location->role == PROGRAM,
                         .in_region = walk.in_region || walk.first,
                         .in_query = walk.in_query || location->role == QUERY};
}

/* A worker that has no frame of the program's may be at a barrier or between regions. */
static int64_t finish(struct rewriter *self, const struct walk *walk)
{
    if (!walk->first)
        return walk->stack;
    if (walk->first == RUNTIME_LOCK)
        return paths_stack(&self->paths, walk->stack, walk->markers + LOCK);
    int64_t caller = walk->has_program || walk->in_region ? open_region(self, walk) : 0;
    return paths_stack(&self->paths, caller, walk->markers + IDLE);
}

/* Returns what becomes of each stack. */
static int64_t *rewrite(struct rewriter *self, const struct paths *paths, const int64_t *locations)
{
    paths_clear(&self->paths);
    keyset_clear(&self->openers);
    keyset_clear(&self->entries);
    self->paths = paths_create();
    struct walk *walks = memory_array(paths->stacks.count, sizeof *walks);
    int64_t *stacks = memory_array(paths->stacks.count, sizeof *stacks);
    for (size_t i = 1; i < paths->stacks.count; i++) {
        const int64_t *key = keyset_key(&paths->stacks, i);
        walks[i] = step(self, walks[key[STACK_PARENT]], locations[key[STACK_LOCATION]]);
        stacks[i] = finish(self, &walks[i]);
    }
    free(walks);
    return stacks;
}

/* GCC often gives the call that opens a region the line of some earlier statement. */
static void move_openers_to_directives(struct rewriter *self, size_t location_count)
{
    struct code *code = self->code;
    for (int64_t site = 1; (size_t)site < location_count; site++) {
        int64_t host = self->locations[site].host;
        if (host <= 0)
            continue;
        int64_t *own =
            table_row(code->frames, table_cell(code->locations, site, LOCATIONS_FIRST_FRAME));
        const int64_t *directive =
            table_row(code->frames, table_cell(code->locations, host, LOCATIONS_FIRST_FRAME));
        if (own[FRAMES_FUNCTION] == directive[FRAMES_FUNCTION] &&
            own[FRAMES_FILE] == directive[FRAMES_FILE])
            own[FRAMES_LINE] = directive[FRAMES_LINE];
    }
}

/* ---- Workers ---- */

static void add_opener(struct body *body, int64_t opener)
{
    *APPEND(body->openers, body->opener_count) = opener;
}

static int64_t opening_function(const struct rewriter *self, int64_t opener)
{
    int64_t caller = keyset_key(&self->paths.stacks, opener)[STACK_PARENT];
    return function_at(self->code, keyset_key(&self->paths.stacks, caller)[STACK_LOCATION], true);
}

/* Best are the openers that ran this very body. Else it belongs to a region in its source function,
 * or to one in which the opener only waited. A body that is not outlined was reached by a tail
 * call, as it may be from any region. */
static void find_openers(const struct rewriter *self, const struct keyset *working,
                         const int64_t *key, struct body *body)
{
    for (size_t i = 0; i < self->openers.count; i++) {
        int64_t opener = *keyset_key(&self->openers, i);
        if (keyset_find(&self->entries, (int64_t[]){opener, key[0], key[1]}) >= 0)
            add_opener(body, opener);
    }
    bool is_known = body->opener_count > 0;
    for (size_t i = 0; body->is_outlined && !is_known && i < self->openers.count; i++)
        if (opening_function(self, *keyset_key(&self->openers, i)) == body->function)
            add_opener(body, *keyset_key(&self->openers, i));
    if ((!body->is_outlined || !body->opener_count) &&
        body->opener_count + self->openers.count - working->count <= MOST_OPENERS)
        for (size_t i = 0; i < self->openers.count; i++)
            if (keyset_find(working, keyset_key(&self->openers, i)) < 0)
                add_opener(body, *keyset_key(&self->openers, i));
    if (body->opener_count > MOST_OPENERS)
        body->opener_count = 0;
}

static bool is_workers_root(const struct rewriter *self, int64_t stack)
{
    const int64_t *key = keyset_key(&self->paths.stacks, stack);
    return stack && !key[STACK_PARENT] &&
           table_cell(self->code->functions, function_at(self->code, key[STACK_LOCATION], true),
                      FUNCTIONS_NAME) == string_id(MARKER_REGION);
}

/* Fills code->reparentings, with the numbers of self->paths. */
static void add_reparentings(struct rewriter *self, size_t location_count)
{
    struct table *reparentings = self->code->reparentings;
    struct keyset keys = {.width = 2}, working = {.width = 1};
    for (size_t i = 0; i < self->entries.count; i++)
        keyset_add(&working, keyset_key(&self->entries, i));
    struct body *bodies = memory_array(location_count, sizeof *bodies);
    size_t count = self->paths.stacks.count;
    struct copies {
        struct body *body;
        size_t first_row;
    } *copies = memory_array(count, sizeof *copies);
    for (size_t i = 1; i < count; i++) {
        int64_t parent = keyset_key(&self->paths.stacks, i)[STACK_PARENT];
        int64_t at = keyset_key(&self->paths.stacks, i)[STACK_LOCATION];
        struct body *body = copies[parent].body;
        if (is_workers_root(self, parent) && (size_t)at < location_count) {
            int64_t key[] = {self->locations[at].module, (int64_t)self->facts[at].entry};
            body = &bodies[keyset_add(&keys, key)];
            if (!body->function) {
                *body = (struct body){self->locations[at].function, self->facts[at].is_outlined};
                find_openers(self, &working, key, body);
            }
        }
        if (!body || reparentings->row_count + body->opener_count > MOST_REPARENTINGS)
            continue;
        copies[i] = (struct copies){body, reparentings->row_count};
        for (size_t j = 0; j < body->opener_count; j++) {
            int64_t above =
                copies[parent].body
                    ? table_cell(reparentings, copies[parent].first_row + j, REPARENT_TO)
                    : body->openers[j];
            table_append(reparentings,
                         (int64_t[]){(int64_t)i, body->openers[j],
                                     paths_stack(&self->paths, above, at), body - bodies});
        }
    }
    for (size_t i = 0; i < keys.count; i++)
        free(bodies[i].openers);
    free(bodies);
    free(copies);
    keyset_clear(&keys);
    keyset_clear(&working);
}

static void build_tree(struct rewriter *self, int64_t *stacks, size_t count)
{
    struct code *code = self->code;
    int64_t *same = memory_array(code->locations->row_count, sizeof *same);
    for (size_t i = 0; i < code->locations->row_count; i++)
        same[i] = (int64_t)i;
    code_build_tree(code, &self->paths, same);
    for (size_t i = 0; i < count; i++)
        stacks[i] = code->map.stacks[stacks[i]];
    for (size_t row = 0; row < code->reparentings->row_count; row++)
        for (int column = 0; column < REPARENT_BODY; column++)
            table_row(code->reparentings, row)[column] =
                code->map.stacks[table_cell(code->reparentings, row, column)];
    table_sort(code->reparentings, REPARENT_TO);
    free(code->map.stacks);
    code->map.stacks = stacks;
    free(same);
}

void openmp_build_tree(struct code *code, const struct paths *paths, const int64_t *locations,
                       const struct location_facts *facts)
{
    struct rewriter self = {code, facts, .openers = {.width = 1}, .entries = {.width = 3}};
    size_t location_count = code->locations->row_count;
    code->reparentings = reparent_table_create();
    if (classify_locations(&self)) {
        free(rewrite(&self, paths, locations)); /* finds the hosts */
        int64_t *stacks = rewrite(&self, paths, locations);
        move_openers_to_directives(&self, location_count);
        add_reparentings(&self, location_count);
        build_tree(&self, stacks, paths->stacks.count);
    } else {
        code_build_tree(code, paths, locations);
    }
    paths_clear(&self.paths);
    keyset_clear(&self.openers);
    keyset_clear(&self.entries);
    free(self.locations);
}

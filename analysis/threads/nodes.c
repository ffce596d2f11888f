/* What each call path means for a team. */
#include "store/memory.h"
#include "threads/private.h"

#include <stdlib.h>
#include <string.h>

/* A callee is named for serial time if it has this much of its caller's time, and of its own. */
static const double NEARLY_ALL = 0.9;

static bool is_marker(const struct profile_function *function, const char *name)
{
    return function->kind == PROFILE_MARKER && strcmp(function->name, name) == 0;
}

static enum activity activity_of(const struct profile_function *function)
{
    static const char *const mutexes[] = {"pthread_mutex_", "pthread_rwlock_", "lll_lock_wait",
                                          NULL};
    const char *name = function->name + strspn(function->name, "_");
    if (is_marker(function, MARKER_IDLE))
        return ACTIVITY_IDLE;
    if (is_marker(function, MARKER_LOCK) || strcmp(name, "pthread_spin_lock") == 0)
        return ACTIVITY_LOCK;
    if (is_marker(function, MARKER_KERNEL) || is_marker(function, MARKER_UNSAMPLED))
        return ACTIVITY_UNKNOWN;
    if (is_marker(function, MARKER_OWN))
        return ACTIVITY_OWN;
    return string_starts_with_any(name, mutexes) ? ACTIVITY_MUTEX : ACTIVITY_WORK;
}

/* Serial time goes to the outermost function that opens no region, and not to a helper that the
 * regions use too. One that merely passes its time on gives way to its callee. */
static void name_serial_code(teams *self)
{
    const struct profile_code *code = self->code;
    struct profile_costs *costs = profile_costs(self->run, &PROFILE_EVERYTHING);
    uint32_t *named = memory_array(code->node_count, sizeof *named);
    for (uint32_t i = 1; costs && i < code->node_count; i++) {
        uint32_t function = code->nodes[i].function, above = named[code->nodes[i].parent];
        double time = (double)costs->node_total[i];
        bool is_better = !above || self->nodes[above].holds_region ||
                         (time >= NEARLY_ALL * (double)costs->node_total[above] &&
                          time >= NEARLY_ALL * (double)costs->function_total[function]);
        named[i] = is_better && self->is_own(code, &code->functions[function]) ? i : above;
        self->nodes[i].serial = code->nodes[named[i]].function;
    }
    free(named);
    profile_costs_destroy(costs);
}

void teams_classify_nodes(teams *self)
{
    const struct profile_code *code = self->code;
    struct team_node *nodes = self->nodes = memory_array(code->node_count, sizeof *nodes);
    nodes[0].activity = ACTIVITY_UNKNOWN;
    for (uint32_t i = 1; i < code->node_count; i++) {
        const struct profile_function *function = &code->functions[code->nodes[i].function];
        struct team_node above =
            code->nodes[i].parent ? nodes[code->nodes[i].parent] : (struct team_node){0};
        nodes[i].activity = above.activity ? above.activity : activity_of(function);
        nodes[i].region = above.region ? above.region : is_marker(function, MARKER_REGION) ? i : 0;
        self->has_openmp |= nodes[i].region != 0;
    }
    for (size_t i = code->node_count; --i;)
        nodes[code->nodes[i].parent].holds_region |= nodes[i].holds_region || nodes[i].region;
    if (self->has_openmp)
        name_serial_code(self);
}

struct profile_frame teams_own_frame(const teams *self, int64_t stack)
{
    const struct profile_code *code = self->code;
    struct profile_frame named = {.file = ""};
    for (; stack; stack = code->stacks[stack].parent) {
        const struct profile_location *location = &code->locations[code->stacks[stack].location];
        for (size_t i = 0; i < location->frame_count; i++) {
            const struct profile_function *function =
                &code->functions[location->frames[i].function];
            if (self->is_own(code, function))
                return location->frames[i];
            if (!named.function && function->kind != PROFILE_MARKER &&
                self->nodes[code->stacks[stack].node].activity == ACTIVITY_WORK)
                named = location->frames[i];
        }
    }
    return named;
}

int64_t teams_opener(const teams *self, int64_t stack)
{
    const struct profile_stack *stacks = self->code->stacks;
    uint32_t region = self->nodes[stacks[stack].node].region;
    while (region && stack && stacks[stack].node != region)
        stack = stacks[stack].parent;
    return region ? stack : 0;
}

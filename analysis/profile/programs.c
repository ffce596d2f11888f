/* Which ranks ran which program, in a job of several. */
#include "profile/private.h"
#include "schema/core.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/path.h"
#include "store/row.h"

#include <string.h>

struct grouping {
    profile *run;
    struct keyset known;
};

/* Other arguments may differ among the ranks of one program, but not an interpreter's script. */
static const char *script_of(const char *name, const char *command)
{
    if (strncmp(name, "python", strlen("python")) != 0)
        return NULL;
    const char *end = strstr(command, ".py");
    while (end && end[strlen(".py")] && !strchr(" '", end[strlen(".py")]))
        end = strstr(end + 1, ".py");
    const char *start = end;
    while (start && start > command && !strchr(" '/", start[-1]))
        start--;
    return end ? memory_format("%.*s.py", (int)(end - start), start) : NULL;
}

static int add_rank(const struct table *facts, int rank, void *user)
{
    struct grouping *self = user;
    struct profile_programs *programs = &self->run->programs;
    const char *command = row_text(row_where(facts, "key", string_id("command")), "value");
    const char *name =
        path_base_name(row_text(row_where(facts, "key", string_id("program")), "value"));
    name = script_of(name, command) ?: name;
    size_t number = keyset_add(&self->known, &(int64_t){string_id(name)});
    if (number == programs->count)
        *APPEND(programs->all, programs->count) =
            (struct profile_program){string_keep(name), command};
    struct profile_program *program = &programs->all[number];
    *APPEND(program->ranks, program->rank_count) = rank;
    return 0;
}

const struct profile_programs *profile_programs(profile *self)
{
    struct grouping grouping = {self, {.width = 1}};
    if (!self->programs.count)
        profile_each_rank(self, TABLE_CORE_INFO, add_rank, &grouping);
    keyset_clear(&grouping.known);
    return &self->programs;
}

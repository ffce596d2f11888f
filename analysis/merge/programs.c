#include "merge/programs.h"

#include "merge/tables.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/path.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

enum { RANK, HOST, PATH, BUILD_ID, COMMAND };
static const instr_column columns[] = {{"rank"},
                                       {"host", INSTR_STRING},
                                       {"path", INSTR_STRING},
                                       {"build_id", INSTR_STRING},
                                       {"command", INSTR_STRING}};

struct table *launches_create(void)
{
    return TABLE_CREATE("", "", columns);
}

/* Other arguments may differ among the ranks of one program, but not an interpreter's script. */
static const char *script_of(const char *program, const char *command)
{
    if (strncmp(path_base_name(program), "python", strlen("python")) != 0)
        return NULL;
    const char *end = strstr(command, ".py");
    while (end && end[strlen(".py")] && !strchr(" '", end[strlen(".py")]))
        end = strstr(end + 1, ".py");
    const char *start = end;
    while (start && start > command && start[-1] != (end[strlen(".py")] == '\'' ? '\'' : ' '))
        start--;
    while (start && strncmp(start, "./", 2) == 0)
        start += 2;
    return end ? memory_format("%.*s.py", (int)(end - start), start) : NULL;
}

void launches_add(struct table *launches, int64_t rank, const char *host, const struct table *info,
                  const char *build_id)
{
    const char *command = row_text(row_where(info, "key", string_id("command")), "value");
    const char *program = row_text(row_where(info, "key", string_id("program")), "value");
    const char *script = script_of(program, command);
    if (info)
        table_append(launches, (int64_t[]){rank, string_id(host), string_id(script ?: program),
                                           script ? 0 : string_id(build_id), string_id(command)});
}

static int64_t name_of(const int64_t *launch)
{
    return string_id(path_base_name(string_text(launch[PATH])));
}

/* The names under which some host ran two different files. */
static struct keyset ambiguous_names(const struct table *launches)
{
    struct keyset names = {.width = 1}, on_host = {.width = 2};
    int64_t *paths = memory_array(launches->row_count, sizeof *paths);
    for (size_t row = 0; row < launches->row_count; row++) {
        const int64_t *launch = table_row(launches, row), key[] = {name_of(launch), launch[HOST]};
        int64_t *path = &paths[keyset_add(&on_host, key)];
        if (*path && *path != launch[PATH])
            keyset_add(&names, key);
        *path = launch[PATH];
    }
    free(paths);
    keyset_clear(&on_host);
    return names;
}

/* The program of each launch, from 0. One path is one program. Files of one name at several paths
 * are told apart by build id; without one they are taken for copies, unless a host ran two. */
static size_t *number_programs(const struct table *launches)
{
    struct keyset paths = {.width = 1}, programs = {.width = 3};
    struct keyset ambiguous = ambiguous_names(launches);
    int64_t *build_ids = memory_array(launches->row_count, sizeof *build_ids);
    size_t *numbers = memory_array(launches->row_count, sizeof *numbers);
    for (size_t row = 0; row < launches->row_count; row++) {
        int64_t *id = &build_ids[keyset_add(&paths, &table_row(launches, row)[PATH])];
        *id = *id ?: table_cell(launches, row, BUILD_ID);
    }
    for (size_t row = 0; row < launches->row_count; row++) {
        const int64_t *launch = table_row(launches, row);
        int64_t name = name_of(launch), id = build_ids[keyset_add(&paths, &launch[PATH])];
        bool by_path = !id && keyset_find(&ambiguous, &name) >= 0;
        numbers[row] = keyset_add(&programs, (int64_t[]){name, id, by_path ? launch[PATH] : 0});
    }
    free(build_ids);
    keyset_clear(&ambiguous);
    keyset_clear(&programs);
    keyset_clear(&paths);
    return numbers;
}

static bool ends_with_parts(const char *path, const char *end)
{
    size_t start = strlen(path) - strlen(end);
    return path_has_suffix(path, end) && (!start || path[start - 1] == '/');
}

/* As many of its path's last parts as tell it from the other programs: "model", or "a/model". */
static const char *distinct_name(const struct table *firsts, size_t program)
{
    const char *path = table_text(firsts, program, PATH), *name = path_base_name(path);
    for (size_t other = 0; other < firsts->row_count; other++)
        while (other != program && name > path &&
               ends_with_parts(table_text(firsts, other, PATH), name))
            for (name--; name > path && name[-1] != '/';)
                name--;
    return name;
}

struct table *programs_of(const struct table *launches)
{
    struct table *programs = own_table_create(TABLE_PROGRAMS), *firsts = launches_create();
    size_t *numbers = number_programs(launches);
    for (size_t row = 0; row < launches->row_count; row++)
        if (numbers[row] == firsts->row_count)
            table_append(firsts, table_row(launches, row));
    int64_t *names = memory_array(firsts->row_count, sizeof *names);
    for (size_t i = 0; i < firsts->row_count; i++)
        names[i] = string_id(distinct_name(firsts, i));
    for (size_t row = 0; row < launches->row_count; row++) {
        int64_t rank = table_cell(launches, row, RANK);
        size_t number = numbers[row];
        if (row && number == numbers[row - 1] && rank == table_cell(launches, row - 1, RANK) + 1)
            table_row(programs, programs->row_count - 1)[PROGRAMS_LAST_RANK] = rank;
        else
            table_append(programs, (int64_t[]){rank, rank, (int64_t)number, names[number],
                                               table_cell(firsts, number, COMMAND)});
    }
    free(names);
    free(numbers);
    table_destroy(firsts);
    return programs;
}

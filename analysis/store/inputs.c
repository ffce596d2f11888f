#include "store/inputs.h"

#include "base/text.h"
#include "store/row.h"

#include <errno.h>

static const instr_column columns[] = {
    {"path", INSTR_STRING, INSTR_KEY, 0, "", "a file that the merge looked for"},
    {"stamp", INSTR_INTEGER, INSTR_LAST, 0, "", "a hash of its identity, size and times"}};

static struct table *noted;

static int64_t stamp_of(const struct stat *status)
{
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size,
                             status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
                             status->st_ctim.tv_sec,  status->st_ctim.tv_nsec};
    return (int64_t)(instr_text_hash((const char *)facts, sizeof facts) >> 1);
}

int64_t file_stamp(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? stamp_of(&status) : -errno;
}

static void note(const char *path, int64_t stamp)
{
    if (!noted)
        noted = TABLE_CREATE(INPUTS_NAME, "What a cached merge depends on", columns);
    table_append(noted, (int64_t[]){string_id(path), stamp});
}

int input_stat(const char *path, struct stat *status)
{
    int result = stat(path, status), error = errno;
    note(path, result == 0 ? stamp_of(status) : -error);
    errno = error;
    return result;
}

/* No file has this name and stamp. */
void inputs_note_failure(void)
{
    note("", 0);
}

struct table *inputs_take(void)
{
    struct table *taken = noted ?: TABLE_CREATE(INPUTS_NAME, "", columns);
    noted = NULL;
    return taken;
}

bool inputs_are_unchanged(const struct table *inputs)
{
    EACH_ROW (row, inputs)
        if (file_stamp(row_text(row, "path")) != row_cell(row, "stamp"))
            return false;
    return inputs != NULL;
}

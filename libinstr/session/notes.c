#include "session/notes.h"

#include "base/log.h"
#include "journal/writer.h"
#include "schema/core.h"
#include "session/rows.h"
#include "session/string_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 1000, MOST_WARNINGS = 64, RANKS_THAT_PRINT = 8 };

static const instr_column fact_columns[] = SCHEMA_COLUMNS(TABLE_CORE_INFO_COLUMNS);
static const instr_column plugin_columns[] = SCHEMA_COLUMNS(TABLE_CORE_PLUGINS_COLUMNS);
static const instr_column warning_columns[] = SCHEMA_COLUMNS(TABLE_CORE_WARNINGS_COLUMNS);

static instr_table *facts, *plugins, *warnings;

/* Quoted as a shell would need it, so that the command can be run again. */
static void write_argument(FILE *line, const char *word)
{
    if (*word && !word[strcspn(word, " \t\n'\"\\$`*?[]{}()<>|&;#~!")]) {
        fputs(word, line);
        return;
    }
    fputc('\'', line);
    for (; *word; word++)
        *word == '\'' ? fputs("'\\''", line) : fputc(*word, line);
    fputc('\'', line);
}

static void note_command(void)
{
    char *words = calloc(1, INSTR_LONGEST_STRING + 1), *command = NULL;
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = words && fd >= 0 ? read(fd, words, INSTR_LONGEST_STRING) : 0;
    size_t length;
    FILE *line = size > 0 ? open_memstream(&command, &length) : NULL;
    if (line) {
        for (const char *word = words; word < words + size; word += strlen(word) + 1) {
            if (word != words)
                fputc(' ', line);
            write_argument(line, word);
        }
        if (fclose(line) == 0)
            instr_note_fact("command", command);
    }
    if (fd >= 0)
        close(fd);
    free(command);
    free(words);
}

bool instr_notes_start(const char *mpi_library)
{
    facts = instr_table_declare(
        "core",
        &(instr_table_spec){INSTR_TABLE_OF(fact_columns), .scope = INSTR_PER_RANK,
                            .name = SCHEMA_NAME(TABLE_CORE_INFO), .version = 1,
                            .description = "The program, the MPI library and the settings"});
    plugins = instr_table_declare(
        "core", &(instr_table_spec){INSTR_TABLE_OF(plugin_columns), .scope = INSTR_PER_RANK,
                                    .name = SCHEMA_NAME(TABLE_CORE_PLUGINS), .version = 1,
                                    .description = "The plugins that were asked for"});
    warnings = instr_table_declare(
        "core", &(instr_table_spec){INSTR_TABLE_OF(warning_columns), .scope = INSTR_PER_RANK,
                                    .name = SCHEMA_NAME(TABLE_CORE_WARNINGS), .version = 1,
                                    .max_rows = MOST_WARNINGS,
                                    .description = "What went wrong with the measurement"});
    if (!facts || !plugins || !warnings)
        return false;
    char path[PATH_MAX];
    note_command();
    if (realpath("/proc/self/exe", path))
        instr_note_fact("program", path);
    if (getcwd(path, sizeof path))
        instr_note_fact("directory", path);
    if (mpi_library)
        instr_note_fact("mpi_library", mpi_library);
    instr_note_fact("instr_version", instr_version());
    return true;
}

void instr_note_fact(const char *key, const char *value)
{
    instr_rows_record(facts, NULL, (int64_t[]){instr_core_string(key), instr_core_string(value)});
}

void instr_note_plugin(const char *name, const char *state, const char *reason)
{
    instr_rows_record(
        plugins, NULL,
        (int64_t[]){instr_core_string(name), instr_core_string(state), instr_core_string(reason)});
}

/* Returns whether the warning is new, and not one too many to be worth printing. */
static bool keep_warning(const char *message)
{
    enum instr_phase phase = instr_phase();
    if (!warnings || (phase != INSTR_STARTING && phase != INSTR_RUNNING))
        return true;
    int64_t *row = instr_rows_find(warnings, NULL, (int64_t[]){instr_core_string(message)});
    return __atomic_fetch_add(&row[1], 1, __ATOMIC_RELAXED) == 0;
}

static void warn(const char *message, bool prints)
{
    if (keep_warning(message))
        instr_log(prints ? INSTR_LOG_WARNING : INSTR_LOG_DEBUG, "%s", message);
}

void instr_note_message(enum instr_log_level level, const char *message)
{
    int saved_errno = errno;
    int printing_ranks = instr_phase() == INSTR_STARTING ? 1 : RANKS_THAT_PRINT;
    if (level == INSTR_LOG_WARNING)
        warn(message, instr_session.process.rank < printing_ranks);
    else
        instr_log(level, "%s", message);
    errno = saved_errno;
}

#define FORMAT_MESSAGE(message, format)                                                            \
    char message[LONGEST_MESSAGE];                                                                 \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(message, sizeof message, format, arguments);                                         \
    va_end(arguments)

void instr_warn(const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    instr_note_message(INSTR_LOG_WARNING, message);
}

void instr_warn_per_node(const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    warn(message, instr_session.process.node_rank == 0 || instr_session.process.rank == 0);
}

void instr_layer_log(enum instr_log_level level, const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    instr_note_message(level, message);
}

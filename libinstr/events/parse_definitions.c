/* Reads the format of the files that define metric groups and derived events. */
#include "base/error.h"
#include "base/text.h"
#include "events/definitions.h"
#include "events/formula.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 18, LONGEST_NAME = 63 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

static int check_name(const char *name)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    if (length == 0 || length > LONGEST_NAME || name[length])
        return instr_fail(INSTR_EINVAL,
                          "'%.64s' is not a name; use up to %d letters, digits, '_', '-' and '.'",
                          name, LONGEST_NAME);
    return 0;
}

/* Cuts off a final `closer`, which has to be there. */
static bool cut_closer(char *text, char closer)
{
    char *found = strrchr(text, closer);
    if (!found || *instr_text_trim(found + 1))
        return false;
    *found = '\0';
    return true;
}

/* [GROUP] or [GROUP: CPU...], without its '['. */
static int parse_heading(char *text, struct instr_definition *section)
{
    if (!cut_closer(text, ']'))
        return instr_fail(INSTR_EINVAL,
                          "a heading is [GROUP] or [GROUP: CPU...], alone on its line");
    const char *group = instr_text_trim(strsep(&text, ":"));
    section->group = strcasecmp(group, "events") == 0 ? "" : group;
    section->cpus = text ? instr_text_trim(text) : "";
    return check_name(group);
}

static double any_event(const char *name, void *user)
{
    (void)name, (void)user;
    return 1;
}

/* NAME = FORMULA or NAME (UNIT) = FORMULA. */
static int parse_line(char *formula, struct instr_definition *line)
{
    char *unit = strsep(&formula, "=");
    line->name = instr_text_trim(strsep(&unit, "("));
    if (!formula || (unit && !cut_closer(unit, ')')))
        return instr_fail(INSTR_EINVAL,
                          "expected [GROUP], NAME = FORMULA or NAME (UNIT) = FORMULA; "
                          "start a comment with #");
    if (!line->group)
        return instr_fail(INSTR_EINVAL, "put a [GROUP] or [events] heading above this line");
    if (check_name(line->name) < 0)
        return INSTR_EINVAL;
    line->unit = unit ? instr_text_trim(unit) : "";
    line->formula = instr_text_trim(formula);
    if (strcasecmp(line->formula, "none") == 0) {
        line->formula = "";
        return 0;
    }
    double unused;
    return instr_formula_evaluate(line->formula, any_event, NULL, 1, &unused);
}

/* A line ends with LF, CR LF or CR. */
static char *next_line(char **cursor)
{
    char *end = *cursor ? strpbrk(*cursor, "\r\n") : NULL;
    if (end && end[0] == '\r' && end[1] == '\n')
        *end = ' ';
    return strsep(cursor, "\r\n");
}

static int parse_lines(struct instr_definitions *definitions, const char *origin)
{
    struct instr_definition section = {0};
    char *cursor = definitions->text, *comment;
    if (strncmp(cursor, byte_order_mark, strlen(byte_order_mark)) == 0)
        cursor += strlen(byte_order_mark);
    for (int number = 1; (comment = next_line(&cursor)); number++) {
        char *text = instr_text_trim(strsep(&comment, "#"));
        int result = 0;
        if (*text == '[') {
            result = parse_heading(text + 1, &section);
        } else if (*text) {
            struct instr_definition *line = &definitions->lines[definitions->count];
            *line = section;
            line->description = comment ? instr_text_trim(comment) : "";
            result = parse_line(text, line);
            definitions->count += result == 0;
        }
        if (result < 0)
            return instr_fail(result, "%s, line %d: %s", origin, number, instr_last_error());
    }
    return 0;
}

int instr_definitions_parse(struct instr_definitions *definitions, const char *text, size_t length,
                            const char *origin)
{
    *definitions = (struct instr_definitions){0};
    if (memchr(text, '\0', length))
        return instr_fail(INSTR_EINVAL, "%s is not plain text; save it as UTF-8", origin);
    size_t most_lines = 1;
    for (size_t i = 0; i < length; i++)
        most_lines += text[i] == '=';
    definitions->text = strndup(text, length);
    definitions->lines = calloc(most_lines, sizeof *definitions->lines);
    if (!definitions->text || !definitions->lines)
        return instr_fail(INSTR_ENOMEM, "out of memory for %s", origin);
    return parse_lines(definitions, origin);
}

/* Not blocking, so that a FIFO cannot hang the job. */
static ssize_t read_file(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return -1;
    ssize_t length = 0, more;
    while ((more = read(file, text + length, size - length)) > 0)
        length += more;
    int saved_errno = errno;
    close(file);
    errno = saved_errno;
    return more < 0 ? -1 : length;
}

int instr_definitions_read(struct instr_definitions *definitions, const char *path)
{
    *definitions = (struct instr_definitions){0};
    char *text = malloc(LARGEST_FILE + 1);
    ssize_t length = text ? read_file(path, text, LARGEST_FILE + 1) : -1;
    int result;
    if (length < 0)
        result = instr_fail(INSTR_ESYSTEM, "cannot read %s: %s", path, strerror(errno));
    else if (length > LARGEST_FILE)
        result = instr_fail(INSTR_EINVAL, "%s is over %d KiB, too large for a file of metrics",
                            path, LARGEST_FILE >> 10);
    else
        result = instr_definitions_parse(definitions, text, length, path);
    free(text);
    return result;
}

void instr_definitions_release(struct instr_definitions *definitions)
{
    free(definitions->lines);
    free(definitions->text);
    *definitions = (struct instr_definitions){0};
}

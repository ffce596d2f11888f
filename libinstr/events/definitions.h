/* Metric groups and derived events, as the files described in docs/reference/events.md define them.
 */
#ifndef INSTR_EVENTS_DEFINITIONS_H
#define INSTR_EVENTS_DEFINITIONS_H

#include <stdbool.h>
#include <stddef.h>

/* One line of a file, with its section. No member is NULL. */
struct instr_definition {
    const char *group; /* "" for a derived event */
    const char *cpus;  /* vendors and models, as in cpu.h; "" for every CPU */
    const char *name;
    const char *unit;
    const char *formula; /* "" where the file says "none" */
    const char *description;
};

struct instr_definitions {
    struct instr_definition *lines;
    size_t count;
    char *text; /* which the lines point into */
};

/* `origin` names the text in errors. Release the result even on failure. */
int instr_definitions_parse(struct instr_definitions *definitions, const char *text, size_t length,
                            const char *origin);
int instr_definitions_read(struct instr_definitions *definitions, const char *path);
void instr_definitions_release(struct instr_definitions *definitions);

/* The lines of INSTR_METRICS' file and then the built-in ones; NULL past the end. They are read
 * once and live as long as the process. Thread-safe, as are the rest. */
const struct instr_definition *instr_definition_at(size_t index);

/* Why INSTR_METRICS' file was left out, or NULL. */
const char *instr_definitions_problem(void);

/* The first line of that name for this CPU, or NULL. Loads libpfm4 only if that depends on the CPU.
 */
const struct instr_definition *instr_definition_find(const char *group, const char *name);

/* The description on this CPU's line, or else the last one given for that name, which is the most
 * general. NULL if no line has the name. */
const char *instr_definition_describe(const char *group, const char *name);

/* The group's name as its file spells it, or NULL if there is no such group. */
const char *instr_definition_group(const char *name);

#endif

/* Events that a definition makes from others: the PAPI presets, and the user's own. */
#include "base/error.h"
#include "events/cpu.h"
#include "events/definitions.h"
#include "events/formula.h"
#include "events/sources.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEEPEST = 4, LARGEST_COEFFICIENT = 1 << 20 };

/* Evaluates a formula with chosen values for its events, in the order written. */
struct probe {
    const double *values;
    int seen;
    int wanted;
    char name[INSTR_LONGEST_EVENT_NAME + 1]; /* of the wanted one */
};

static double probe_value(const char *name, void *user)
{
    struct probe *probe = user;
    int position = probe->seen++;
    if (position == probe->wanted)
        snprintf(probe->name, sizeof probe->name, "%s", name);
    return position < INSTR_EVENT_MAX_TERMS ? probe->values[position] : NAN;
}

static double evaluate(const char *formula, struct probe *probe, const double *values)
{
    double result;
    probe->values = values;
    probe->seen = 0;
    instr_formula_evaluate(formula, probe_value, probe, NAN, &result);
    return result;
}

/* Returns the number of events, having checked that the formula is a weighted sum of them. */
static int find_coefficients(const char *formula, int coefficients[INSTR_EVENT_MAX_TERMS])
{
    struct probe probe = {.wanted = -1};
    double values[INSTR_EVENT_MAX_TERMS] = {0}, expected = 0;
    bool linear = evaluate(formula, &probe, values) == 0 && probe.seen > 0;
    for (int i = 0; linear && i < probe.seen; i++) {
        values[i] = 2 * i + 3;
        double coefficient = (evaluate(formula, &probe, values) - expected) / values[i];
        double alone[INSTR_EVENT_MAX_TERMS] = {0};
        alone[i] = 1;
        linear = fabs(coefficient) <= LARGEST_COEFFICIENT && coefficient == (int)coefficient &&
                 coefficient != 0 && coefficient == evaluate(formula, &probe, alone);
        coefficients[i] = linear ? (int)coefficient : 0;
        expected += coefficient * values[i];
    }
    if (!linear)
        return instr_fail(INSTR_EINVAL,
                          "a derived event adds and subtracts whole multiples of up to %d events; "
                          "put other formulas in a metric group",
                          INSTR_EVENT_MAX_TERMS);
    return probe.seen;
}

static bool have_same_modes(const struct instr_event *a, const struct instr_event *b)
{
    const struct perf_event_attr *first = &a->terms[0].attr, *second = &b->terms[0].attr;
    return a->term_count == 0 || (first->exclude_user == second->exclude_user &&
                                  first->exclude_kernel == second->exclude_kernel);
}

static int add_part(struct instr_event *event, const struct instr_event *part, int coefficient)
{
    if (part->counter)
        return instr_fail(INSTR_EINVAL, "a plugin's counter can be used only in a metric group");
    if (event->term_count == 0) {
        event->flags = part->flags;
        event->scale = part->scale;
        memcpy(event->unit, part->unit, sizeof event->unit);
    }
    unsigned must_agree = INSTR_EVENT_HAS_DOMAIN | INSTR_EVENT_OTHER_PMU | INSTR_EVENT_NODE_WIDE;
    if ((event->flags ^ part->flags) & must_agree || event->scale != part->scale ||
        strcmp(event->unit, part->unit) != 0 || !have_same_modes(event, part))
        return instr_fail(INSTR_EINVAL, "its parts differ in unit, scope or modifiers; combine "
                                        "them in a metric group instead");
    event->flags |= part->flags;
    int result = 0;
    for (int i = 0; i < part->term_count && result == 0; i++) {
        struct instr_event_term term = part->terms[i];
        if (llabs((long long)term.coefficient * coefficient) > LARGEST_COEFFICIENT)
            return instr_fail(INSTR_EINVAL, "a multiple is over %d", LARGEST_COEFFICIENT);
        term.coefficient *= coefficient;
        result = instr_event_append(event, &term);
    }
    return result;
}

static int add_parts(const char *formula, struct instr_event *event)
{
    static __thread int depth;
    if (depth == DEEPEST)
        return instr_fail(INSTR_EINVAL, "derived events nest over %d deep, or form a loop",
                          DEEPEST);
    int coefficients[INSTR_EVENT_MAX_TERMS] = {0};
    int count = find_coefficients(formula, coefficients), result = count < 0 ? count : 0;
    depth++;
    for (int i = 0; i < count && result == 0; i++) {
        struct probe probe = {.wanted = i};
        evaluate(formula, &probe, (double[INSTR_EVENT_MAX_TERMS]){0});
        struct instr_event part;
        result = instr_event_resolve(probe.name, &part);
        if (result == 0)
            result = add_part(event, &part, coefficients[i]);
    }
    depth--;
    return result;
}

static int not_defined_here(void)
{
    const char *cpu = instr_cpu_model();
    return instr_fail(INSTR_EUNSUPPORTED,
                      "not defined for this CPU (%s); 'instr events' lists what is",
                      *cpu ? cpu : "neither instr nor libpfm4 knows it");
}

static bool is_group_of_other_cpus(const char *name)
{
    const struct instr_definition *line;
    for (size_t i = 0; (line = instr_definition_at(i)); i++)
        if (strcasecmp(line->group, name) == 0 && *line->formula &&
            instr_definition_find(name, line->name) == line)
            return false;
    return instr_definition_group(name);
}

int instr_derived_resolve(const char *name, struct instr_event *event)
{
    char base[INSTR_LONGEST_EVENT_NAME + 1];
    size_t length = strcspn(name, ":");
    snprintf(base, sizeof base, "%.*s", (int)length, name);
    if (!instr_definition_describe("", base))
        return is_group_of_other_cpus(name) ? not_defined_here() : INSTR_NOT_MINE;
    const struct instr_definition *line = instr_definition_find("", base);
    if (!line || !*line->formula)
        return not_defined_here();
    event->source = "preset";
    int result = add_parts(line->formula, event);
    if (*line->cpus && *line->description)
        event->meaning = line->description;
    if (*line->unit)
        snprintf(event->unit, sizeof event->unit, "%s", line->unit);
    return result < 0 ? result : instr_event_modify(event, name + length);
}

void instr_derived_each(instr_event_visitor visit, void *user)
{
    const struct instr_definition *line;
    for (size_t i = 0; (line = instr_definition_at(i)); i++)
        if (!*line->group && instr_definition_find("", line->name) == line)
            visit(line->name, "preset", instr_definition_describe("", line->name), user);
}

/* Events in perf's PMU syntax: msr/tsc/ or cpu/event=0x3c,umask=1/u. */
#include "base/error.h"
#include "base/ranges.h"
#include "base/text.h"
#include "events/formula.h"
#include "events/sources.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_FILE = 512 };

struct encoder {
    const struct instr_pmu *pmu;
    struct perf_event_attr attr;
    struct instr_event *event;
};

static __u64 *config_named(struct perf_event_attr *attr, const char *name)
{
    return strcmp(name, "config") == 0    ? &attr->config
           : strcmp(name, "config1") == 0 ? &attr->config1
           : strcmp(name, "config2") == 0 ? &attr->config2
                                          : NULL;
}

/* Spreads a value over the bits of a format such as "config:0-7,32-35". */
static int set_field(struct encoder *encoder, const char *field, char *format, uint64_t value)
{
    __u64 *config = config_named(&encoder->attr, strsep(&format, ":"));
    if (!config || !format)
        return instr_fail(INSTR_EUNSUPPORTED, "instr cannot set the field '%s'", field);
    const char *bits = format;
    for (long bit, last; next_range(&bits, 64, &bit, &last);)
        for (; bit <= last; bit++, value >>= 1)
            *config = (*config & ~(1ull << bit)) | (value & 1) << bit;
    return value ? instr_fail(INSTR_EINVAL, "the value is too large for the field '%s'", field) : 0;
}

static void offer(const char *entry, void *nearest)
{
    if (!strchr(entry, '.'))
        instr_nearest_offer(nearest, entry);
}

static struct instr_nearest nearest_term(const struct instr_pmu *pmu, const char *term)
{
    struct instr_nearest nearest = {.typed = term};
    instr_sysfs_list(offer, &nearest, INSTR_PMU_FOLDER "/%s/events", pmu->name);
    instr_sysfs_list(offer, &nearest, INSTR_PMU_FOLDER "/%s/format", pmu->name);
    return nearest;
}

/* One FIELD=VALUE, or a FIELD that is 1. */
static int set_term(struct encoder *encoder, const char *field, const char *number)
{
    if (strcmp(field, "name") == 0 || strcmp(field, "period") == 0)
        return 0;
    char *end = "", format[LONGEST_FILE];
    errno = 0;
    uint64_t value = number ? strtoull(number, &end, 0) : 1;
    if (number && (!isdigit((unsigned char)*number) || *end || errno))
        return instr_fail(INSTR_EINVAL, "'%s' needs a number, not '%s'", field, number);
    __u64 *config = config_named(&encoder->attr, field);
    if (config) {
        *config = value;
        return 0;
    }
    if (instr_sysfs_read(format, sizeof format, INSTR_PMU_FOLDER "/%s/format/%s",
                         encoder->pmu->name, field))
        return set_field(encoder, field, format, value);
    struct instr_nearest nearest = nearest_term(encoder->pmu, field);
    if (instr_nearest_is_close(&nearest))
        return instr_fail(INSTR_EUNKNOWN, "the PMU %s has no '%s'; did you mean '%s'?",
                          encoder->pmu->name, field, nearest.best);
    return instr_fail(INSTR_EUNKNOWN,
                      "the PMU %s has no event or field '%s'; see 'instr events %s'",
                      encoder->pmu->name, field, encoder->pmu->name);
}

static double no_event(const char *name, void *user)
{
    (void)name, (void)user;
    return NAN;
}

static int set_alias(struct encoder *encoder, const char *alias, char *terms)
{
    struct instr_event *event = encoder->event;
    const char *pmu = encoder->pmu->name;
    char text[LONGEST_FILE];
    double scale;
    instr_sysfs_read(event->unit, sizeof event->unit, INSTR_PMU_FOLDER "/%s/events/%s.unit", pmu,
                     alias);
    if (instr_sysfs_read(text, sizeof text, INSTR_PMU_FOLDER "/%s/events/%s.scale", pmu, alias) &&
        instr_formula_evaluate(text, no_event, NULL, NAN, &scale) == 0 && scale > 0)
        event->scale = scale;
    int result = 0;
    for (char *value; result == 0 && (value = instr_text_next_item(&terms));) {
        const char *field = strsep(&value, "=");
        if (!value || strcmp(value, "?") != 0) /* which leaves the field to the user */
            result = set_term(encoder, field, value);
    }
    return result;
}

static int add_on_pmu(const struct instr_pmu *pmu, const char *typed_terms,
                      struct instr_event *event)
{
    struct encoder encoder = {.pmu = pmu, .attr.type = pmu->type, .event = event};
    char copy[INSTR_LONGEST_EVENT_NAME + 1], *terms = copy, alias[LONGEST_FILE];
    snprintf(copy, sizeof copy, "%s", typed_terms);
    int result = 0;
    for (char *value; result == 0 && (value = instr_text_next_item(&terms));) {
        const char *typed = instr_text_trim(strsep(&value, "="));
        struct instr_nearest nearest = nearest_term(pmu, typed);
        const char *term = *nearest.best && nearest.distance == 0 ? nearest.best : typed;
        if (!value && instr_sysfs_read(alias, sizeof alias, INSTR_PMU_FOLDER "/%s/events/%s",
                                       pmu->name, term))
            result = set_alias(&encoder, term, alias);
        else
            result = set_term(&encoder, term, value ? instr_text_trim(value) : NULL);
    }
    return result < 0 ? result : instr_event_add(event, encoder.attr, pmu);
}

/* "uncore_imc" stands for uncore_imc_0, uncore_imc_1 and the rest. */
static bool is_unit_of(const char *pmu, const char *family)
{
    size_t length = strlen(family);
    if (strncasecmp(pmu, family, length) != 0 || pmu[length] != '_')
        return false;
    const char *number = pmu + length + 1;
    return *number && !number[strspn(number, "0123456789")];
}

static int add_on_pmus(const char *name, const char *terms, struct instr_event *event)
{
    struct instr_nearest nearest = {.typed = name};
    for (const struct instr_pmu *pmu = instr_pmus(); *pmu->name; pmu++) {
        if (strcasecmp(pmu->name, name) == 0)
            return add_on_pmu(pmu, terms, event);
        instr_nearest_offer(&nearest, pmu->name);
    }
    int result = 0;
    for (const struct instr_pmu *pmu = instr_pmus(); *pmu->name && result == 0; pmu++)
        if (is_unit_of(pmu->name, name) || (pmu->is_core && strcasecmp(name, "cpu") == 0))
            result = add_on_pmu(pmu, terms, event);
    if (result < 0 || event->term_count > 0)
        return result;
    if (instr_nearest_is_close(&nearest))
        return instr_fail(INSTR_EUNSUPPORTED, "this machine has no PMU '%s'; did you mean '%s'?",
                          name, nearest.best);
    return instr_fail(INSTR_EUNSUPPORTED, "this machine has no PMU '%s'; see 'instr events'", name);
}

int instr_sysfs_resolve(const char *name, struct instr_event *event)
{
    if (!strchr(name, '/'))
        return INSTR_NOT_MINE;
    char copy[INSTR_LONGEST_EVENT_NAME + 1], *modifiers = copy;
    snprintf(copy, sizeof copy, "%s", name);
    const char *pmu = strsep(&modifiers, "/"), *terms = strsep(&modifiers, "/");
    if (!modifiers || !*pmu || !terms[strspn(terms, ", \t")])
        return instr_fail(INSTR_EINVAL,
                          "write PMU/EVENT/ or PMU/FIELD=VALUE,.../ with both slashes");
    event->source = "sysfs";
    int result = add_on_pmus(pmu, terms, event);
    return result < 0 ? result : instr_event_modify(event, modifiers);
}

struct listing {
    const struct instr_pmu *pmu;
    instr_event_visitor visit;
    void *user;
};

static void list_alias(const char *alias, void *user)
{
    const struct listing *listing = user;
    char name[INSTR_LONGEST_EVENT_NAME + 1], terms[LONGEST_FILE];
    if (strchr(alias, '.') ||
        !instr_sysfs_read(terms, sizeof terms, INSTR_PMU_FOLDER "/%s/events/%s", listing->pmu->name,
                          alias))
        return;
    snprintf(name, sizeof name, "%s/%s/", listing->pmu->name, alias);
    listing->visit(name, "sysfs", terms, listing->user);
}

void instr_sysfs_each(instr_event_visitor visit, void *user)
{
    for (const struct instr_pmu *pmu = instr_pmus(); *pmu->name; pmu++)
        instr_sysfs_list(list_alias, &(struct listing){pmu, visit, user},
                         INSTR_PMU_FOLDER "/%s/events", pmu->name);
}

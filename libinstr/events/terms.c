/* Builds an event's terms, whatever kind of name they come from. */
#include "base/error.h"
#include "events/sources.h"

#include <ctype.h>

enum { PMU_TYPE_SHIFT = 32, CGROUP_SWITCHES = 11, MOST_PRECISE = 3 };

int instr_event_append(struct instr_event *event, const struct instr_event_term *term)
{
    if (event->term_count == INSTR_EVENT_MAX_TERMS)
        return instr_fail(INSTR_ETOOMANY, "it needs over %d counters; count its parts instead",
                          INSTR_EVENT_MAX_TERMS);
    event->terms[event->term_count++] = *term;
    return 0;
}

static int add_term(struct instr_event *event, struct perf_event_attr attr, uint32_t core_pmu)
{
    attr.size = sizeof attr;
    return instr_event_append(event, &(struct instr_event_term){attr, 1, core_pmu});
}

static int add_on_all_cores(struct instr_event *event, struct perf_event_attr attr)
{
    event->flags |= INSTR_EVENT_HARDWARE;
    if (instr_pmus_core_kinds() < 2)
        return add_term(event, attr, 0);
    int result = 0;
    for (const struct instr_pmu *pmu = instr_pmus(); *pmu->name && result == 0; pmu++) {
        if (!pmu->is_core)
            continue;
        struct perf_event_attr own = attr;
        if (attr.type == PERF_TYPE_RAW)
            own.type = pmu->type;
        else
            own.config |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
        result = add_term(event, own, pmu->type);
    }
    return result;
}

/* A family may have hundreds of units. Those with the same code share a term. */
static int add_unit(struct instr_event *event, struct perf_event_attr attr,
                    const struct instr_pmu *pmu)
{
    event->flags |= INSTR_EVENT_NODE_WIDE;
    attr.size = sizeof attr;
    struct instr_event_term *last = event->term_count ? &event->terms[event->term_count - 1] : NULL;
    if (last && last->units && last->units + last->unit_count == pmu &&
        last->attr.config == attr.config && last->attr.config1 == attr.config1 &&
        last->attr.config2 == attr.config2) {
        last->unit_count++;
        return 0;
    }
    return instr_event_append(
        event, &(struct instr_event_term){attr, .coefficient = 1, .unit_count = 1, .units = pmu});
}

static bool happens_in_kernel(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_TRACEPOINT ||
           (attr->type == PERF_TYPE_SOFTWARE &&
            (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
             attr->config == PERF_COUNT_SW_CPU_MIGRATIONS || attr->config == CGROUP_SWITCHES));
}

int instr_event_add(struct instr_event *event, struct perf_event_attr attr,
                    const struct instr_pmu *pmu)
{
    if (!pmu && (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE ||
                 attr.type == PERF_TYPE_RAW))
        return add_on_all_cores(event, attr);
    if (!pmu && attr.type >= PERF_TYPE_MAX)
        pmu = instr_pmu_of_type(attr.type);
    if (pmu && pmu->is_core) {
        event->flags |= INSTR_EVENT_HARDWARE;
        return add_term(event, attr, instr_pmus_core_kinds() > 1 ? pmu->type : 0);
    }
    if (attr.type >= PERF_TYPE_MAX)
        event->flags |= INSTR_EVENT_OTHER_PMU;
    if (pmu && instr_pmu_cpumask(pmu))
        return add_unit(event, attr, pmu);
    if (happens_in_kernel(&attr))
        event->flags |= INSTR_EVENT_IN_KERNEL;
    return add_term(event, attr, 0);
}

static void choose_modes(struct instr_event *event, bool user, bool kernel)
{
    for (int i = 0; i < event->term_count; i++) {
        event->terms[i].attr.exclude_user = !user;
        event->terms[i].attr.exclude_kernel = !kernel;
    }
    event->flags |= INSTR_EVENT_HAS_DOMAIN;
}

int instr_event_modify(struct instr_event *event, const char *modifiers)
{
    bool user = false, kernel = false;
    unsigned precision = 0;
    for (const char *letter = modifiers; *letter; letter++) {
        switch (tolower((unsigned char)*letter)) {
        case 'u':
            user = true;
            break;
        case 'k':
            kernel = true;
            break;
        case 'p':
            precision += precision < MOST_PRECISE;
            break;
        case ':':
            break;
        default:
            return instr_fail(INSTR_EINVAL,
                              "'%s' is not a modifier; use u (user mode), k (kernel) "
                              "or p (precise)",
                              modifiers + (*modifiers == ':'));
        }
    }
    for (int i = 0; precision && i < event->term_count; i++)
        event->terms[i].attr.precise_ip = precision;
    if (user || kernel)
        choose_modes(event, user, kernel);
    return 0;
}

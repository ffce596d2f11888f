/* The names of each CPU's own events, through libpfm4, which is loaded only when one is used. */
#include "events/native.h"

#include "base/error.h"
#include "events/sources.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The installed library may know more PMUs than the header did. */
enum { MOST_PMUS = 4096, MOST_CORE_KINDS = 4 };

#define PFM_FUNCTIONS(X)                                                                           \
    X(initialize)                                                                                  \
    X(strerror)                                                                                    \
    X(get_pmu_info)                                                                                \
    X(get_event_next) X(get_event_info) X(get_event_attr_info) X(get_os_event_encoding)

static struct {
#define MEMBER(name) __typeof__(pfm_##name) *name;
    PFM_FUNCTIONS(MEMBER)
    bool loaded;
    const char *cores[MOST_CORE_KINDS];
    int core_count;
    char cpu[128];
} pfm;

static pthread_once_t once = PTHREAD_ONCE_INIT;
/* libpfm4 has no locks. Recursive, as a visitor may resolve names. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static bool pmu_info(int pmu, pfm_pmu_info_t *info)
{
    *info = (pfm_pmu_info_t){.size = sizeof *info};
    return pfm.get_pmu_info(pmu, info) == PFM_SUCCESS;
}

static void find_cores(void)
{
    pfm_pmu_info_t info;
    for (int pmu = 0; pmu < MOST_PMUS && pfm.core_count < MOST_CORE_KINDS; pmu++) {
        /* The architectural subset is present beside each Intel model. */
        if (!pmu_info(pmu, &info) || !info.is_present || info.type != PFM_PMU_TYPE_CORE ||
            pmu == PFM_PMU_INTEL_X86_ARCH)
            continue;
        size_t used = strlen(pfm.cpu);
        snprintf(pfm.cpu + used, sizeof pfm.cpu - used, "%s%s", used ? " " : "", info.name);
        pfm.cores[pfm.core_count++] = info.name;
    }
}

static void load(void)
{
    void *library = dlopen(PFM_SONAME, RTLD_NOW | RTLD_LOCAL);
    bool complete = library;
#define FIND(name) complete = complete && (pfm.name = dlsym(library, "pfm_" #name));
    PFM_FUNCTIONS(FIND)
    pfm.loaded = complete && pfm.initialize() == PFM_SUCCESS;
    if (pfm.loaded)
        find_cores();
    else
        dlerror();
}

static bool enter(void)
{
    pthread_once(&once, load);
    if (!pfm.loaded)
        return false;
    pthread_mutex_lock(&lock);
    pfm.initialize(); /* the application may share the library, and have terminated it */
    return true;
}

const char *instr_native_cpu(void)
{
    pthread_once(&once, load);
    return pfm.loaded ? pfm.cpu : NULL;
}

static int try_encoding(const char *name, int privilege, struct perf_event_attr *attr, int *index)
{
    *attr = (struct perf_event_attr){.size = sizeof *attr};
    pfm_perf_encode_arg_t argument = {.attr = attr, .size = sizeof argument};
    int result = pfm.get_os_event_encoding(name, privilege, PFM_OS_PERF_EVENT_EXT, &argument);
    *index = argument.idx;
    return result;
}

static int explain(int result)
{
    if (result == PFM_ERR_NOTFOUND)
        return INSTR_NOT_MINE;
    if (result == PFM_ERR_NOTSUPP)
        return instr_fail(INSTR_EUNSUPPORTED, "this kernel has no driver for its PMU");
    if (result == PFM_ERR_ATTR)
        return instr_fail(INSTR_EUNKNOWN, "the event has no such mask or modifier");
    return instr_fail(INSTR_EINVAL, "%s; 'instr events NAME' lists an event's masks",
                      pfm.strerror(result));
}

static pfm_pmu_type_t pmu_type_of(int index)
{
    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t pmu;
    if (pfm.get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS || !pmu_info(event.pmu, &pmu))
        return PFM_PMU_TYPE_UNKNOWN;
    return pmu.type;
}

static int encode(const char *name, struct instr_event *event)
{
    struct perf_event_attr as_user, as_kernel;
    int index;
    int result = try_encoding(name, PFM_PLM3, &as_user, &index);
    if (result != PFM_SUCCESS)
        return explain(result);
    pfm_pmu_type_t type = pmu_type_of(index);
    /* Without its driver, libpfm4 passes an uncore code off as a core's. */
    if (type == PFM_PMU_TYPE_UNCORE && as_user.type < PERF_TYPE_MAX)
        return explain(PFM_ERR_NOTSUPP);
    struct perf_event_attr attr = {.type = as_user.type,
                                   .config = as_user.config,
                                   .config1 = as_user.config1,
                                   .config2 = as_user.config2,
                                   .precise_ip = as_user.precise_ip};
    /* The name chose the modes if the default makes no difference. */
    if ((as_user.exclude_user || as_user.exclude_kernel || type != PFM_PMU_TYPE_UNCORE) &&
        try_encoding(name, PFM_PLM0, &as_kernel, &index) == PFM_SUCCESS &&
        as_user.exclude_user == as_kernel.exclude_user &&
        as_user.exclude_kernel == as_kernel.exclude_kernel) {
        if (as_user.exclude_user && as_user.exclude_kernel)
            return instr_fail(INSTR_EINVAL,
                              "it counts in neither user nor kernel mode; add :u or :k");
        attr.exclude_user = as_user.exclude_user;
        attr.exclude_kernel = as_user.exclude_kernel;
        event->flags |= INSTR_EVENT_HAS_DOMAIN;
    }
    event->source = "native";
    bool one_kind = type == PFM_PMU_TYPE_CORE && pfm.core_count > 1;
    return instr_event_add(event, attr, one_kind ? instr_pmu_of_type(attr.type) : NULL);
}

/* On a hybrid CPU a name has another code on each kind of core. */
static int encode_on_each_core(const char *name, struct instr_event *event)
{
    const char *lacking = NULL;
    for (int i = 0; i < pfm.core_count; i++) {
        char qualified[2 * INSTR_LONGEST_EVENT_NAME];
        snprintf(qualified, sizeof qualified, "%s::%s", pfm.cores[i], name);
        if (encode(qualified, event) != 0)
            lacking = pfm.cores[i];
    }
    if (event->term_count == 0)
        return encode(name, event);
    if (lacking)
        return instr_fail(INSTR_EUNSUPPORTED,
                          "the %s cores lack it; to count on one kind of core write PMU::%s",
                          lacking, name);
    return 0;
}

static int explain_absent_pmu(const char *name, size_t length)
{
    pfm_pmu_info_t info;
    for (int pmu = 0; pmu < MOST_PMUS; pmu++)
        if (pmu_info(pmu, &info) && !info.is_present && strncasecmp(info.name, name, length) == 0 &&
            !info.name[length])
            return instr_fail(INSTR_EUNSUPPORTED, "it is for %s, which this machine is not",
                              info.desc);
    return INSTR_NOT_MINE;
}

int instr_native_resolve(const char *name, struct instr_event *event)
{
    if (strchr(name, ',') || !enter()) /* libpfm4 would read only up to the comma */
        return INSTR_NOT_MINE;
    const char *pmu_end = strstr(name, "::");
    int result =
        pfm.core_count > 1 && !pmu_end ? encode_on_each_core(name, event) : encode(name, event);
    if (result == INSTR_NOT_MINE && pmu_end)
        result = explain_absent_pmu(name, pmu_end - name);
    pthread_mutex_unlock(&lock);
    return result;
}

static void visit_masks(const char *pmu, const pfm_event_info_t *event, instr_event_visitor visit,
                        void *user)
{
    char name[INSTR_LONGEST_EVENT_NAME + 1];
    bool has_masks = false;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm.get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        has_masks = true;
        snprintf(name, sizeof name, "%s%s%s:%s", pmu, *pmu ? "::" : "", event->name, mask.name);
        visit(name, "native", mask.desc, user);
    }
    snprintf(name, sizeof name, "%s%s%s", pmu, *pmu ? "::" : "", event->name);
    if (!has_masks)
        visit(name, "native", event->desc, user);
}

void instr_native_each(instr_event_visitor visit, void *user)
{
    if (!enter())
        return;
    pfm_pmu_info_t info;
    for (int pmu = 0; pmu < MOST_PMUS; pmu++) {
        if (!pmu_info(pmu, &info) || !info.is_present || info.type == PFM_PMU_TYPE_OS_GENERIC)
            continue;
        bool plain = pfm.core_count == 1 && info.name == pfm.cores[0];
        for (int i = info.first_event; i != -1; i = pfm.get_event_next(i)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (pfm.get_event_info(i, PFM_OS_NONE, &event) == PFM_SUCCESS)
                visit_masks(plain ? "" : info.name, &event, visit, user);
        }
    }
    pthread_mutex_unlock(&lock);
}

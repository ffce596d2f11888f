#include "report/memory_wording.h"

#include "present/names.h"
#include "present/units.h"
#include "profile/profile.h"
#include "schema/heap.h"
#include "store/memory.h"

#include <string.h>

static const char *ranks_of(const struct finding *finding)
{
    const struct rank_list *list = &finding->ranks;
    return memory_format("rank%s %s", plural((double)list->count),
                         units_ranks(list->ranks, list->count).text);
}

/* The second figure is the limit, the variant says whose, and the subject is the host. */
static const char *limit_of(const struct finding *finding)
{
    return memory_format("the %s's %s", finding->variant, units_bytes(finding->figures[1]).text);
}

static const char *keeper_of(profile *run, const struct finding *finding)
{
    if (finding->function)
        return memory_format(
            "Most of it is allocated in %s%s, and not freed.", name_brief_kept(finding->function),
            finding->file && finding->line
                ? memory_format(" (%s:%d)", name_of_file(finding->file), finding->line)
                : "");
    if (profile_schema(run, TABLE_HEAP_PATHS))
        return "No one function's allocations account for half of it: it may be spread over many, "
               "mapped directly, or allocated earlier and first touched now.";
    return "To see which function keeps it, run again with `instr run --plugins heap`.";
}

/* The figures are a rank's mean growth a second, and last the seconds left. */
static const char *word_growth(profile *run, const struct finding *finding)
{
    const char *forecast =
        isnan(finding->figures[2])
            ? "The limit on memory is not known."
            : memory_format("At that rate the ranks on %s would use up %s about %s after the last "
                            "reading.",
                            finding->subject, limit_of(finding),
                            units_seconds(finding->figures[2]).text);
    return memory_format("The memory of %s keeps rising, by about %s a second%s. %s %s",
                         ranks_of(finding), units_bytes(finding->figures[0]).text,
                         finding->ranks.count > 1 ? " each" : "", forecast,
                         keeper_of(run, finding));
}

/* The figures are the kills that the kernel counted, and last the bytes left. */
static const char *word_kill(const struct finding *finding)
{
    const char *cure = "Ask for more memory, or start fewer ranks on a host.";
    double kills = finding->figures[0];
    if (kills > 0)
        return memory_format("The job ran out of memory: on %s the kernel killed %.0f process%s "
                             "for it, and %s did not finish. %s",
                             finding->subject, kills, kills == 1 ? "" : "es", ranks_of(finding),
                             cure);
    return memory_format("The job was likely killed for lack of memory: when %s last wrote, %s "
                         "had only %s left of %s. The scheduler's or the kernel's log can confirm "
                         "it. %s",
                         ranks_of(finding), finding->subject, units_bytes(finding->figures[2]).text,
                         limit_of(finding), cure);
}

const char *wording_of_memory(profile *run, const struct finding *finding)
{
    return strcmp(finding->kind, "memory_growth") == 0 ? word_growth(run, finding)
                                                       : word_kill(finding);
}

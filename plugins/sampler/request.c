#include "sampler/request.h"

#include "util/on_off.h"
#include "util/quantity.h"

#include <ctype.h>
#include <instr/base.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A sample takes some 20 microseconds, so the program would hardly advance at a higher rate. */
#define SHORTEST_PERIOD_NS 50000
#define LONGEST_PERIOD 1e18

enum { FIRST_AUTO_PERIOD_NS = 4000000, MOST_HALVINGS = 3 };

/* The rate halves as the time grows fourfold, so a longer run still has more samples. */
int64_t instr_sample_auto_period(int64_t elapsed_ns, int64_t full_rate_ns)
{
    int halvings = 0;
    for (; halvings < MOST_HALVINGS && elapsed_ns >= full_rate_ns; elapsed_ns /= 4)
        halvings++;
    return (int64_t)FIRST_AUTO_PERIOD_NS << halvings;
}

/* Copies the next item without its spaces, and says whether it fits. The commas between the
 * slashes of "cpu/event=1,umask=2/" belong to the item. */
static bool take_item(const char **cursor, char *item, size_t size)
{
    size_t length = 0;
    const char *terms_end = *cursor;
    for (; **cursor && (**cursor != ',' || *cursor < terms_end); ++*cursor) {
        if (**cursor == '/' && *cursor > terms_end) {
            const char *next = *cursor + 1 + strcspn(*cursor + 1, "/@");
            terms_end = *next == '/' ? next : terms_end;
        }
        if (!isspace((unsigned char)**cursor) && length++ < size - 1)
            item[length - 1] = **cursor;
    }
    *cursor += **cursor == ',';
    item[length < size ? length : size - 1] = '\0';
    return length < size;
}

/* With an optional k, M or G. */
static double read_number(const char **cursor)
{
    double value = read_decimal(cursor);
    int prefix = tolower((unsigned char)**cursor);
    double factor = prefix == 'k' ? 1e3 : prefix == 'm' ? 1e6 : prefix == 'g' ? 1e9 : 1;
    *cursor += factor != 1;
    return value * factor;
}

static const char *parse_rate(struct sampled_event *event, const char *item)
{
    bool is_auto = strcasecmp(item, "auto") == 0;
    double rate = is_auto ? 1e9 / FIRST_AUTO_PERIOD_NS : read_number(&item);
    if (!is_auto && strcasecmp(item, "Hz") != 0)
        return "give auto, off, a rate such as 1000Hz, or EVENT@PERIOD such as page-faults@100";
    if (!(rate >= 0.001))
        return "the rate must be above 0; use off to take no samples";
    *event = (struct sampled_event){"cpu-time", (int64_t)(1e9 / rate + 0.5), true, .is_rate = true,
                                    .slows_down = is_auto};
    return NULL;
}

static const char *parse_event(struct sampled_event *event, const char *item, const char *at)
{
    const char *rest = at + 1;
    double period = read_number(&rest);
    if (at == item)
        return "name an event before the @, as in page-faults@100";
    if (*rest || !(period >= 1 && period <= LONGEST_PERIOD))
        return "the period must be a number of events from 1 up, as in page-faults@100";
    *event = (struct sampled_event){.period = (int64_t)(period + 0.5)};
    memcpy(event->name, item, at - item);
    static const char *const clocks[] = {"cpu-time", "task-clock", "cpu-clock"};
    for (size_t i = 0; i < sizeof clocks / sizeof *clocks; i++)
        event->is_time |= strcasecmp(event->name, clocks[i]) == 0;
    return NULL;
}

/* Returns what is wrong with the item, or NULL. */
static const char *add_item(struct sample_request *request, const char *item)
{
    if (request->count == SAMPLER_MAX_EVENTS)
        return "at most 8 events can be sampled at once";
    struct sampled_event *event = &request->events[request->count];
    const char *at = strrchr(item, '@');
    const char *fault = at ? parse_event(event, item, at) : parse_rate(event, item);
    if (fault)
        return fault;
    if (event->is_time && event->period < SHORTEST_PERIOD_NS)
        return "the highest rate is 20000Hz, a period of 50000 ns";
    for (int i = 0; i < request->count; i++)
        if ((event->is_time && request->events[i].is_time) ||
            strcasecmp(event->name, request->events[i].name) == 0)
            return "that is in the list already; give CPU time, and each event, only once";
    request->count++;
    return NULL;
}

int instr_sample_request_parse(struct sample_request *request, const char *text, char *why,
                               size_t why_size)
{
    request->count = 0;
    bool off = false;
    while (*text) {
        char item[SAMPLER_MAX_NAME] = "";
        const char *fault = NULL;
        if (!take_item(&text, item, sizeof item))
            fault = "that is too long for an event";
        else if (instr_text_is_off(item))
            off = true;
        else if (*item)
            fault = add_item(request, item);
        if (!fault && off && request->count)
            fault = "off cannot be combined with anything else";
        if (fault) {
            snprintf(why, why_size, "'%.60s': %s", item, fault);
            return INSTR_EINVAL;
        }
    }
    if (off || request->count)
        return 0;
    snprintf(why, why_size, "the list is empty; use off to take no samples");
    return INSTR_EINVAL;
}

/* Events that the kernel knows by a number: raw codes, breakpoints and tracepoints. */
#include "base/error.h"
#include "events/sources.h"

#include <ctype.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int instr_raw_resolve(const char *name, struct instr_event *event)
{
    if (tolower((unsigned char)name[0]) != 'r')
        return INSTR_NOT_MINE;
    const char *code = name + (strncasecmp(name + 1, "0x", 2) == 0 ? 3 : 1);
    size_t digits = strspn(code, "0123456789abcdefABCDEF");
    if (digits == 0 || (code[digits] && code[digits] != ':'))
        return INSTR_NOT_MINE;
    if (digits > 16)
        return instr_fail(INSTR_EINVAL, "a raw code has at most 16 hexadecimal digits");
    event->source = "raw";
    struct perf_event_attr attr = {.type = PERF_TYPE_RAW, .config = strtoull(code, NULL, 16)};
    int result = instr_event_add(event, attr, NULL);
    return result < 0 ? result : instr_event_modify(event, code + digits);
}

static int bad_breakpoint(const char *cause)
{
    return instr_fail(INSTR_EINVAL,
                      "%s; write mem:ADDRESS[/BYTES][:r|w|rw|x], as in mem:0x4040/8:w", cause);
}

static uint32_t read_access(char **rest)
{
    static const char letters[] = "rwx"; /* in the order of HW_BREAKPOINT_'s bits */
    if (**rest != ':')
        return HW_BREAKPOINT_RW;
    uint32_t access = 0;
    const char *found;
    for (++*rest; **rest && (found = strchr(letters, tolower((unsigned char)**rest))); ++*rest)
        access |= 1u << (found - letters);
    return access ? access : HW_BREAKPOINT_RW;
}

int instr_breakpoint_resolve(const char *name, struct instr_event *event)
{
    if (strncasecmp(name, "mem:", 4) != 0)
        return INSTR_NOT_MINE;
    char *rest;
    errno = 0;
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT};
    attr.bp_addr = strtoull(name + 4, &rest, 0);
    if (!isdigit((unsigned char)name[4]) || errno || (*rest && !strchr("/:", *rest)))
        return bad_breakpoint("the address is not a number");
    if (*rest == '/') {
        if (!rest[1] || !strchr("1248", rest[1]) || (rest[2] && rest[2] != ':'))
            return bad_breakpoint("a breakpoint covers 1, 2, 4 or 8 bytes");
        attr.bp_len = rest[1] - '0';
        rest += 2;
    }
    attr.bp_type = read_access(&rest);
    if (attr.bp_type > HW_BREAKPOINT_X)
        return bad_breakpoint("x does not combine with r or w");
    if (!attr.bp_len)
        attr.bp_len = attr.bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    event->source = "breakpoint";
    int result = instr_event_add(event, attr, NULL);
    return result < 0 ? result : instr_event_modify(event, rest);
}

int instr_tracepoint_resolve(const char *name, struct instr_event *event)
{
    const char *colon = strchr(name, ':');
    char id[24];
    if (!colon || strpbrk(name, "/.") ||
        !instr_sysfs_read(id, sizeof id, "kernel/tracing/events/%.*s/%s/id", (int)(colon - name),
                          name, colon + 1))
        return INSTR_NOT_MINE;
    event->source = "sysfs";
    struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT, .config = strtoull(id, NULL, 10)};
    return instr_event_add(event, attr, NULL);
}

#include "counters/perf.h"

#include "base/error.h"
#include "base/raw_file.h"
#include "base/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <instr/layer.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HIGH_DESCRIPTOR 512
#define SPARE_DESCRIPTORS 4
#define UNKNOWN_LEVEL INT_MIN

/* A program that closes every descriptor gets the lowest numbers back first. Ours stay far from
 * those, for the reads that cannot afford to check. */
static int lowest_descriptor(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 0;
    return limit.rlim_cur / 2 < HIGH_DESCRIPTOR ? (int)(limit.rlim_cur / 2) : HIGH_DESCRIPTOR;
}

static int move_high(int fd)
{
    int high = instr_raw_dup_from(fd, lowest_descriptor());
    if (high < 0)
        return fd;
    instr_raw_close(fd);
    return high;
}

/* An fd thread also reads the kernel's files. */
static bool leaves_room(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur;
}

struct system_call {
    long number, words[6], result;
};

static void make_call(void *pointer)
{
    struct system_call *call = pointer;
    const long *words = call->words;
    call->result =
        syscall(call->number, words[0], words[1], words[2], words[3], words[4], words[5]);
    call->result = call->result == -1 ? -errno : call->result;
}

static long call_on_holder(const struct instr_perf *perf, struct system_call call)
{
    return instr_fd_thread_run(perf->holder, make_call, &call) ? call.result : -EAGAIN;
}

long instr_perf_call(const struct instr_perf *perf, long number, long second, long third)
{
    return call_on_holder(perf, (struct system_call){number, {perf->fd, second, third}});
}

int instr_perf_map(const struct instr_perf *perf, size_t size, int protection, void **memory)
{
    long result = call_on_holder(
        perf, (struct system_call){SYS_mmap, {0, (long)size, protection, MAP_SHARED, perf->fd}});
    *memory = (void *)result;
    return result < 0 ? (int)result : 0;
}

/* remove_on_exec, by its position: headers before Linux 5.13 lack the name. */
static bool swap_end_at_exec(struct perf_event_attr *attr, bool wanted)
{
    const uint64_t bit = 1ULL << (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 36 : 63 - 36);
    char *place = (char *)attr + offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t);
    uint64_t before, after;
    memcpy(&before, place, sizeof before);
    after = wanted ? before | bit : before & ~bit;
    memcpy(place, &after, sizeof after);
    return before & bit;
}

void instr_perf_end_at_exec(struct perf_event_attr *attr)
{
    swap_end_at_exec(attr, true);
}

void instr_perf_allow_direct_reads(struct perf_event_attr *attr)
{
#if defined(__aarch64__)
    attr->config1 |= 2;
#else
    (void)attr;
#endif
}

static bool drop_newest_option(struct perf_event_attr *attr)
{
    if (!(attr->read_format & INSTR_PERF_FORMAT_LOST))
        return swap_end_at_exec(attr, false);
    attr->read_format &= ~(uint64_t)INSTR_PERF_FORMAT_LOST;
    return true;
}

static INSTR_FAST_TLS bool is_opening;

bool instr_perf_is_opening(void)
{
    return is_opening;
}

int instr_perf_open(struct instr_perf *perf, struct perf_event_attr *attr, struct instr_place place,
                    const struct instr_perf *leader)
{
    instr_seccomp_probe_once();
    if (!instr_seccomp_allows(INSTR_PERF_EVENT))
        return -EPERM;
    int fd;
    attr->size = sizeof *attr;
    is_opening = true;
    do {
        fd = (int)syscall(SYS_perf_event_open, attr, place.tid, place.cpu, leader ? leader->fd : -1,
                          PERF_FLAG_FD_CLOEXEC);
    } while (fd < 0 && errno == EINVAL && drop_newest_option(attr));
    is_opening = false;
    if (fd < 0)
        return -errno;
    perf->holder = instr_fd_thread_self();
    perf->fd = perf->holder ? fd : move_high(fd);
    int failure = perf->holder && !leaves_room(fd)
                      ? -EMFILE
                      : (int)instr_perf_ioctl(perf, PERF_EVENT_IOC_ID, &perf->id);
    if (failure)
        instr_raw_close(perf->fd);
    return failure;
}

bool instr_perf_is_intact(const struct instr_perf *perf)
{
    uint64_t id = 0;
    return perf->holder || (instr_perf_ioctl(perf, PERF_EVENT_IOC_ID, &id) == 0 && id == perf->id);
}

void instr_perf_close(const struct instr_perf *perf)
{
    if (instr_perf_is_intact(perf))
        instr_perf_call(perf, SYS_close, 0, 0);
}

bool instr_perf_opens(struct perf_event_attr attr, struct instr_place place)
{
    struct instr_perf perf = {.fd = -1};
    attr.disabled = 1;
    if (instr_perf_open(&perf, &attr, place, NULL) != 0)
        return false;
    instr_perf_close(&perf);
    return true;
}

static int paranoid_level(void)
{
    char text[16] = "";
    int fd = instr_raw_open("/proc/sys/kernel/perf_event_paranoid", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return UNKNOWN_LEVEL;
    instr_raw_pread(fd, text, sizeof text - 1, 0);
    instr_raw_close(fd);
    return *text ? atoi(text) : UNKNOWN_LEVEL;
}

/* By an attempt that cannot succeed: a host's first open makes the kernel wait some 25 ms. */
static bool call_reaches_kernel(void)
{
    struct perf_event_attr attr = {.size = sizeof attr};
    return syscall(SYS_perf_event_open, &attr, 0, -1, -1, ULONG_MAX) < 0 && errno != ENOENT;
}

static bool anything_opens(pid_t tid)
{
    struct perf_event_attr harmless = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = 1};
    return instr_perf_opens(harmless, (struct instr_place){tid, -1});
}

static int explain_refusal(const char *name, const struct perf_event_attr *attr,
                           struct instr_place place)
{
    int needed = place.tid < 0 ? 0 : attr->exclude_kernel ? 2 : 1;
    int level = paranoid_level();
    if (level > needed)
        return instr_fail(INSTR_EDENIED,
                          "%s is refused while kernel.perf_event_paranoid is %d; as root, run: "
                          "sysctl kernel.perf_event_paranoid=%d",
                          name, level, needed);
    if (!anything_opens(0))
        return instr_fail(INSTR_EDENIED,
                          "%s is refused by a seccomp filter or a security policy; allow the "
                          "perf_event_open system call (in a container: --cap-add PERFMON)",
                          name);
    if (place.tid > 0 && !anything_opens(place.tid))
        return instr_fail(INSTR_EDENIED,
                          "%s is refused, as this user may not trace process %d; run as its owner",
                          name, place.tid);
    return instr_fail(INSTR_EDENIED, "%s is refused to this user; it needs CAP_PERFMON or root",
                      name);
}

int instr_perf_explain(int failure, const char *name, const struct perf_event_attr *attr,
                       struct instr_place place)
{
    if (failure == -ENOENT && !call_reaches_kernel())
        failure = -ENOSYS; /* a filter's answer to every call */
    switch (-failure) {
    case EACCES:
    case EPERM:
        return explain_refusal(name, attr, place);
    case ENOSYS:
        return instr_fail(INSTR_EUNSUPPORTED,
                          "%s needs perf_event_open, which this kernel or sandbox lacks; allow "
                          "that system call, or use a kernel with CONFIG_PERF_EVENTS",
                          name);
    case ENOENT:
    case ENODEV:
    case ENXIO:
        return instr_fail(INSTR_EUNSUPPORTED,
                          "this machine has no counter for %s (virtual machines often have no "
                          "PMU); `instr events` lists those it has",
                          name);
    case EINVAL:
    case EOPNOTSUPP:
        if (attr->sample_period)
            return instr_fail(INSTR_EUNSUPPORTED,
                              "%s cannot interrupt here, or not at that threshold; try a larger "
                              "one, or a timer",
                              name);
        return instr_fail(INSTR_EUNSUPPORTED,
                          "the kernel cannot count %s in this way; check its modifiers, and for a "
                          "breakpoint its alignment",
                          name);
    case ENOSPC:
    case E2BIG:
    case EBUSY:
        return instr_fail(INSTR_ETOOMANY,
                          "no %s is free for %s; count fewer at once, here or in other tools",
                          attr->type == PERF_TYPE_BREAKPOINT ? "debug register" : "counter", name);
    case EMFILE:
    case ENFILE:
        return instr_fail(INSTR_ENOMEM, "no descriptor is left for %s; raise `ulimit -n`", name);
    case ENOMEM:
        return instr_fail(INSTR_ENOMEM, "out of memory for %s", name);
    default:
        errno = -failure;
        return instr_fail(INSTR_ESYSTEM, "cannot open %s: %s", name, strerror(-failure));
    }
}

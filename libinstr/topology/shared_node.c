/* The file holds the node, its CPUs, and then a byte from each rank that has them. */
#include "topology/shared_node.h"

#include "base/raw_file.h"
#include "base/text.h"
#include "util/read_clock.h"
#include "util/read_file.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>

#define PATIENCE_NS INT64_C(3000000000)

enum { MOST_BYTES = 1 << 20 };

static uint64_t launch; /* 0 if there is nobody to share with */
static int readers, offered = -1;
static char path[96];

void instr_shared_node_start(const char *key, int node_ranks)
{
    struct rlimit limit;
    /* A write past that limit would raise SIGXFSZ. */
    if (key && node_ranks != 1 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        limit.rlim_cur >= MOST_BYTES)
        launch = instr_text_hash(key, strlen(key));
    readers = node_ranks - 1;
}

/* Ranks share only if they are allowed the same CPUs. Slurm gives each a cgroup of its own. */
static uint64_t hash_of_cpuset(void)
{
    char group[512], file[600], cpus[1024];
    read_text("/proc/self/cpuset", group, sizeof group);
    snprintf(file, sizeof file, "/sys/fs/cgroup%s/cpuset.cpus.effective", group);
    if (read_text(file, cpus, sizeof cpus))
        return instr_text_hash(cpus, strlen(cpus));
    snprintf(file, sizeof file, "/sys/fs/cgroup/cpuset%s/cpuset.effective_cpus", group);
    const char *text = read_text(file, cpus, sizeof cpus) ? cpus : group;
    return instr_text_hash(text, strlen(text));
}

static off_t size_of(const struct instr_node *node)
{
    return (off_t)(sizeof *node + node->cpu_count * sizeof *node->cpus);
}

/* Until the first rank has written all, or has given up and removed the file. */
static bool await_node(int fd, struct instr_node *node)
{
    int64_t began = instr_read_ns(CLOCK_MONOTONIC), waited;
    struct stat status;
    while (instr_raw_fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_uid == geteuid()) {
        if (instr_raw_pread(fd, node, sizeof *node, 0) == sizeof *node && node->cpu_count > 0 &&
            node->cpu_count <= INSTR_MOST_CPUS && status.st_size >= size_of(node))
            return true;
        if (!status.st_nlink || (waited = instr_read_ns(CLOCK_MONOTONIC) - began) > PATIENCE_NS)
            break;
        nanosleep(&(struct timespec){.tv_nsec = 100000 + waited / 16}, NULL);
    }
    return false;
}

static bool read_node(int fd, struct instr_node *node)
{
    struct instr_node found;
    if (!await_node(fd, &found))
        return false;
    ssize_t bytes = size_of(&found) - (off_t)sizeof found;
    if (!(found.cpus = malloc(bytes)) ||
        instr_raw_pread(fd, found.cpus, bytes, sizeof found) != bytes) {
        free(found.cpus);
        return false;
    }
    *node = found;
    struct stat status;
    if (syscall(SYS_write, fd, "", 1) == 1 && instr_raw_fstat(fd, &status) == 0 &&
        status.st_size == size_of(node) + readers)
        unlink(path);
    return true;
}

bool instr_shared_node_take(struct instr_node *node, bool with_kinds)
{
    if (!launch)
        return false;
    snprintf(path, sizeof path, "/dev/shm/instr-topology-%u-%016" PRIx64 "-%d", (unsigned)geteuid(),
             launch ^ hash_of_cpuset(), with_kinds);
    offered =
        (int)syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int fd = offered < 0 && errno == EEXIST
                 ? instr_raw_open(path, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    bool has_read = fd >= 0 && read_node(fd, node);
    if (fd >= 0)
        instr_raw_close(fd);
    return has_read;
}

void instr_shared_node_offer(const struct instr_node *node)
{
    if (offered < 0)
        return;
    ssize_t bytes = node ? size_of(node) - (off_t)sizeof *node : 0;
    if (!node || instr_raw_pwrite(offered, node, sizeof *node, 0) != sizeof *node ||
        instr_raw_pwrite(offered, node->cpus, bytes, sizeof *node) != bytes)
        unlink(path);
    instr_raw_close(offered);
}

void instr_shared_node_stop(void)
{
    if (offered >= 0)
        unlink(path);
    offered = -1;
}

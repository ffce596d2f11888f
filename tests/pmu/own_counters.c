/* Runs 50 million instructions, and then counts 100 million more on all six counters, unpinned and
 * unscaled. Prints the first counter, and the times enabled and running. */
#include <instr/instr.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { COUNTERS = 6 };

static void spin(long instructions)
{
    for (long left = instructions / 2; left > 0; left--)
        __asm__ volatile("");
}

int main(void)
{
    instr_start();
    spin(50000000);
    int leader = -1;
    for (int i = 0; i < COUNTERS; i++) {
        struct perf_event_attr attr = {.size = sizeof attr,
                                       .config = PERF_COUNT_HW_INSTRUCTIONS,
                                       .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                      PERF_FORMAT_TOTAL_TIME_RUNNING,
                                       .disabled = i == 0,
                                       .exclude_kernel = 1};
        int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
        if (fd < 0)
            return 1;
        leader = i ? leader : fd;
    }
    long long words[3];
    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
    spin(100000000);
    ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
    if (read(leader, words, sizeof words) != sizeof words)
        return 1;
    printf("own %lld %lld %lld\n", words[0], words[1], words[2]);
    instr_stop();
    return 0;
}

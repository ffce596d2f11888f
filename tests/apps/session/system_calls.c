/* Preloaded, to make the kernel seem slow or old to what calls it through syscall().
 *   -DSLOW_DISK        the first sync makes the file "syncing", and lasts until MPI_Finalize
 *   -DREFUSED=SYS_a,.. these fail, with ENOSYS or -DREASON */
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef REFUSED
#define REFUSED -1
#endif

#ifndef REASON
#define REASON ENOSYS
#endif

#ifdef SLOW_DISK
/* instr has stopped measuring by the time that it passes the call on. */
int MPI_Finalize(void)
{
    fclose(fopen("finalized", "w"));
    return PMPI_Finalize();
}
#endif

long syscall(long number, ...)
{
    static const long refused[] = {REFUSED};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        if (number == refused[i])
            return errno = REASON, -1;
#ifdef SLOW_DISK
    if (number == SYS_fdatasync) {
        fclose(fopen("syncing", "w"));
        while (access("finalized", F_OK) != 0)
            usleep(10000);
    }
#endif
    static long (*real)(long, ...);
    if (!real)
        real = dlsym(RTLD_NEXT, "syscall");
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

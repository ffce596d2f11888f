#include "base/log.h"

#include "base/fd_thread.h"
#include "base/raw_file.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static enum instr_verbosity current_verbosity = INSTR_NORMAL;
static instr_log_sink current_sink;
static void *sink_user;

void instr_log_set_verbosity(enum instr_verbosity verbosity)
{
    current_verbosity = verbosity;
}

void instr_log_set_sink(instr_log_sink sink, void *user)
{
    current_sink = sink;
    sink_user = user;
}

static struct stat first_stderr;
static bool had_stderr;

static __attribute__((constructor)) void note_stderr(void)
{
    int saved_errno = errno;
    had_stderr = instr_raw_fstat(STDERR_FILENO, &first_stderr) == 0;
    errno = saved_errno;
}

/* The program may have given that number to a file of its own. */
static bool stderr_is_unchanged(void)
{
    struct stat now;
    return had_stderr && instr_raw_fstat(STDERR_FILENO, &now) == 0 &&
           now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino;
}

enum { PARTS = 3 }; /* prefix, message and newline */

/* One write and no stdio, so that lines neither interleave nor take the application's locks. A
 * closed pipe or a file size limit must not raise a signal that would end the job. */
static void write_line(void *parts)
{
    if (!stderr_is_unchanged())
        return;
    sigset_t fatal, previous;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &previous);
    if (syscall(SYS_writev, STDERR_FILENO, parts, PARTS) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void write_to_stderr(enum instr_log_level level, char *message)
{
    char *prefix = level == INSTR_LOG_WARNING ? "instr: warning: " : "instr: ";
    struct iovec parts[PARTS] = {{prefix, strlen(prefix)}, {message, strlen(message)}, {"\n", 1}};
    instr_fd_thread_run(stderr_is_unchanged() ? NULL : instr_fd_thread_first(), write_line, parts);
}

void instr_log(enum instr_log_level level, const char *format, ...)
{
    if (current_verbosity < (level == INSTR_LOG_DEBUG ? INSTR_VERBOSE : INSTR_NORMAL))
        return;
    int saved_errno = errno;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (current_sink)
        current_sink(level, message, sink_user);
    else
        write_to_stderr(level, message);
    errno = saved_errno;
}

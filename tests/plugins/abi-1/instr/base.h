/* What every public header needs: versions, errors and logging. Include <instr/instr.h> instead.
 *
 * Later releases only add to these headers: functions, values of an enum, and members at the end of
 * a struct. So expect values that you do not know. Names that start with instr_ are reserved. */
#ifndef INSTR_BASE_H
#define INSTR_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define INSTR_API __attribute__((visibility("default")))

/* Stands in for a value that was not measured, in memory and in files. It is never 0. */
#define INSTR_NOT_MEASURED INT64_MIN

/* Whose values a table or counter has. A node's count once, however many ranks report them. */
enum instr_scope { INSTR_PER_THREAD, INSTR_PER_RANK, INSTR_PER_NODE };

/* A function that can fail returns one of these, and 0 or more on success. */
enum instr_error {
    INSTR_OK = 0,
    INSTR_EINVAL = -1,       /* a bad argument or value */
    INSTR_ENOMEM = -2,       /* out of memory or descriptors */
    INSTR_ESYSTEM = -3,      /* a system call failed; errno is kept */
    INSTR_EUNKNOWN = -4,     /* no event, or other thing, has that name */
    INSTR_EUNSUPPORTED = -5, /* the name is valid, but this machine cannot do it */
    INSTR_EDENIED = -6,      /* the kernel refuses it to this user */
    INSTR_ETOOMANY = -7,     /* more than the hardware, or a fixed limit, has room for */
    INSTR_ESTATE = -8,       /* not allowed in the object's present state */
    INSTR_EFORMAT = -9,      /* a file is damaged, foreign or of a newer format */
};

/* The library's release, such as "1.0.0". Static; safe anywhere. */
INSTR_API const char *instr_version(void);

/* A fixed phrase for an error code. Static; safe anywhere. */
INSTR_API const char *instr_strerror(int error);

/* The cause and cure of this thread's latest failure, for people: the words may change. Never NULL,
 * and valid until the thread's next call that can fail. Not for signal handlers. */
INSTR_API const char *instr_last_error(void);

enum instr_log_level { INSTR_LOG_WARNING, INSTR_LOG_NOTICE, INSTR_LOG_DEBUG };

/* Gets each message that INSTR_LOG lets through, with its instr_log_level and no newline. It runs
 * on any threads at once, but never in a signal handler. The message lasts for the call. */
typedef void (*instr_log_sink)(int level, const char *message, void *user);

/* Sends messages to `sink`, or to stderr when it is NULL. Not thread-safe: call it before a
 * measurement starts, and before other threads use instr. */
INSTR_API void instr_log_set_sink(instr_log_sink sink, void *user);

#ifdef __cplusplus
}
#endif

#endif

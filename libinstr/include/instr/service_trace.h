/* The rank's trace file. It serves one plugin, which is `trace`. From instr 1.1 on. */
#ifndef INSTR_SERVICE_TRACE_H
#define INSTR_SERVICE_TRACE_H

#include <instr/plugin.h>
#include <stdbool.h>

#define INSTR_TRACE_SERVICE "instr.trace.1"

#define INSTR_TRACE_LARGEST_BLOCK 32768

/* All keep errno. None is for signal handlers. */
struct instr_trace_service {
    /* During `start`. Returns NULL, or why it cannot. */
    const char *(*open)(const instr_host *host);
    /* Appends a block, made of two parts. If the disk is far behind, this waits for it under a
     * limit. False once the trace has ended; the host then says why. */
    bool (*append)(const void *head, size_t head_size, const void *rest, size_t rest_size);
    /* Ends the trace, because records could not be kept. */
    void (*give_up)(void);
    /* The text of a string cell. */
    const char *(*text)(int64_t string);
};

#endif

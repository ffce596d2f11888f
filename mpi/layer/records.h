/* Appends a call's records to its thread's buffer. */
#ifndef INSTR_MPI_RECORDS_H
#define INSTR_MPI_RECORDS_H

#include "invocation.h"

enum { BOTH_PHASES = INSTR_RECORD_POSTS | INSTR_RECORD_COMPLETES };

/* For the plugins that have an mpi_call hook: adds a record's bytes and message to thread->call,
 * and calls them if it is the call's own. */
void instr_mpi_show_record(struct instr_layer_thread *thread, const struct instr_communicator *comm,
                           const instr_mpi_record *record) __attribute__((visibility("hidden")));

/* Returns it, to be committed. */
ALWAYS_INLINE instr_mpi_record *
fill_record(const invocation *call, const struct instr_communicator *comm, instr_mpi_record given)
{
    struct instr_layer_thread *thread = call->thread;
    instr_mpi_record *record = thread->next_record;
    /* Field by field: a copy of the whole goes through the stack, and stalls on reading it back. */
    STORE(record->start, given.start);
    STORE(record->end, given.end);
    STORE(record->site, given.site);
    STORE(record->bytes_sent, given.bytes_sent);
    STORE(record->bytes_received, given.bytes_received);
    STORE(record->peer, given.peer);
    STORE(record->tag, given.tag);
    STORE(record->number, given.number);
    record->function = given.function;
    record->operation = given.operation;
    record->flags = given.flags;
    record->comm = comm ? comm->info.id : 0;
    record->members = comm && is_collective(given.operation) ? comm->info.size : 0;
    record->sequence = (uint16_t)thread->call.sequence;
    record->kind = call->entry->kind;
    if (!call->is_fast && thread->mpi_observers[0].observe)
        instr_mpi_show_record(thread, comm, record);
    return record;
}

/* For an operation besides the call's own. Fills in `end`. */
ALWAYS_INLINE void add_operation(const invocation *call, const struct instr_communicator *comm,
                                 instr_mpi_record operation)
{
    operation.end = call->start;
    if (call->is_recorded)
        instr_layer_commit(call->thread, fill_record(call, comm, operation));
}

/* One that this call has posted, or done whole. */
ALWAYS_INLINE instr_mpi_record operation_of_call(const invocation *call, int operation, int phases,
                                                 int peer, int tag, uint32_t number)
{
    return (instr_mpi_record){.start = call->start,
                              .site = call->site,
                              .peer = peer,
                              .tag = tag,
                              .number = number,
                              .function = call->entry->function,
                              .operation = operation,
                              .flags = phases};
}

/* Of the call's own operation. */
ALWAYS_INLINE int phases_of(const invocation *call)
{
    return has(call, ROLE_REQUEST) ? INSTR_RECORD_POSTS : BOTH_PHASES;
}

#endif

/* The general path: first calls, nested calls, pauses, and every function without a fast wrapper.
 */
#include "files.h"
#include "lifecycle.h"
#include "wrapper.h"

#include <instr/fp_state.h>

void instr_mpi_show_record(struct instr_layer_thread *thread, const struct instr_communicator *comm,
                           const instr_mpi_record *record)
{
    instr_mpi_call *shown = &thread->call;
    bool is_call = record->flags & INSTR_RECORD_CALL;
    bool is_read = !is_call && record->flags & INSTR_RECORD_COMPLETES && record->bytes_received;
    bool received = record->operation == INSTR_OP_RECEIVE || is_read;
    STORE(shown->bytes_sent, shown->bytes_sent + record->bytes_sent);
    STORE(shown->bytes_received, shown->bytes_received + record->bytes_received);
    if (received || (record->operation == INSTR_OP_SEND && record->flags & INSTR_RECORD_POSTS)) {
        ((struct instr_mpi_thread *)thread->layer_state)->messages[shown->message_count] =
            (instr_mpi_message){.comm = comm_info(comm),
                                .site = record->site,
                                .bytes = record->bytes_sent + record->bytes_received,
                                .function = record->function,
                                .peer = record->peer,
                                .tag = record->tag,
                                .received = received};
        STORE(shown->message_count, shown->message_count + 1);
    }
    if (!is_call)
        return;
    struct instr_fp_state programs = instr_fp_hold();
    for (const struct instr_mpi_observer *each = thread->mpi_observers; each->observe; each++)
        each->observe(&thread->info, each->state, shown);
    instr_fp_restore(programs);
    STORE(shown->bytes_sent, 0);
    STORE(shown->bytes_received, 0);
    STORE(shown->message_count, 0);
}

/* An error handler may leave a call by longjmp or an exception. A call from no deeper in the stack
 * than the open one cannot be inside it. */
static bool is_nested(struct instr_layer_thread *thread, uintptr_t frame)
{
    struct instr_mpi_thread *state = thread->layer_state;
    if (!LOAD(thread->inside_mpi))
        return false;
    if (!state || frame < thread->inside_mpi)
        return true;
    forget_saved_requests(state);
    show_closed(thread);
    return false;
}

/* MPI's own inner calls are not counted, but callbacks such as an attribute's free handles too. */
static int invoke_nested(invocation *call, void *next)
{
    if (call->entry->family != FAMILY_FREE)
        return forward(call, next);
    before_free(call);
    int error = forward(call, next);
    instr_mpi_object_after_free(call, error);
    return error;
}

static int invoke_on(struct instr_layer_thread *thread, invocation *call, void *next,
                     uintptr_t frame)
{
    if (is_nested(thread, frame))
        return invoke_nested(call, next);
    call->thread = thread;
    call->state = instr_mpi_thread_state(thread);
    if (!call->state) {
        instr_mpi_note_untracked(1);
        return invoke_nested(call, next);
    }
    if (has(call, ROLE_OBJECT))
        call->comm = instr_mpi_object_find(call);
    int error = measure(call, next, frame, !LOAD(thread->idle) && !has_flag(call, ENTRY_SILENT));
    if (call->entry->kind == INSTR_MPI_FILE_IO)
        instr_mpi_file_called(call, error);
    return error;
}

/* The books must stay right for the threads that are measured. */
static __attribute__((noinline)) int invoke_on_unmeasured_thread(invocation *call, void *next,
                                                                 uintptr_t frame)
{
    static INSTR_FAST_TLS bool inside;
    if (inside)
        return invoke_nested(call, next);
    struct instr_layer_thread *stand_in = instr_layer_allocate(sizeof *stand_in);
    if (!stand_in)
        return invoke_nested(call, next);
    stand_in->idle = inside = true;
    int error = invoke_on(stand_in, call, next, frame);
    inside = false;
    instr_mpi_thread_state_destroy(stand_in->layer_state);
    instr_layer_release(stand_in);
    return error;
}

int instr_mpi_invoke(const struct instr_mpi_entry *entry, instr_word *arguments, uintptr_t site,
                     uintptr_t frame)
{
    void *next = LOAD(instr_mpi_next[entry->stub]);
    invocation call = {entry, arguments, site};
    if (entry->family >= FAMILY_INIT)
        return instr_mpi_steer(&call, next);
    if (!instr_mpi_is_measured())
        return call_with_words(next, entry->arity, arguments);
    if (entry->family == FAMILY_FREE_TYPE && pointer_argument(&call, ROLE_TYPES))
        instr_mpi_type_will_be_freed(raw_handle_at(&call, ROLE_TYPES, HANDLE_TYPE, 0),
                                     is_fortran(&call));
    struct instr_layer_thread *thread = instr_layer_self;
    if (!thread)
        thread = instr_layer_adopt_thread();
    return thread && instr_layer_allocate_records(thread)
               ? invoke_on(thread, &call, next, frame)
               : invoke_on_unmeasured_thread(&call, next, frame);
}

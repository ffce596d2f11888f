#include "epochs.h"

#include "numbering.h"
#include "records.h"
#include "world.h"

static void learn_group(const invocation *call, struct instr_mpi_members *members)
{
    MPI_Group world, group = (MPI_Group)handle_argument(call, ROLE_GROUP, HANDLE_GROUP);
    instr_mpi_members_clear(members);
    if (!instr_mpi_world_group(&world))
        return;
    if (!instr_mpi_members_of(members, group, world))
        instr_mpi_members_clear(members);
    instr_pmpi.Group_free(&world);
}

static void add_notices(const invocation *call, const struct instr_mpi_members *members,
                        int operation, int tag)
{
    bool goes_out = operation == INSTR_OP_NOTIFY;
    for (int i = 0; i < members->size; i++) {
        int peer = member_at(members, i);
        uint32_t number =
            operation == INSTR_OP_PROBE
                ? next_incoming(call->comm, peer, tag)
                : count_message(call->comm, peer, tag, goes_out ? OUTGOING : INCOMING, 1);
        add_operation(call, call->comm,
                      operation_of_call(call, operation,
                                        goes_out ? INSTR_RECORD_POSTS : INSTR_RECORD_COMPLETES,
                                        peer, tag, number));
    }
}

void instr_mpi_epoch_changed(const invocation *call)
{
    struct instr_communicator *window = call->comm;
    if (!window || (has(call, ROLE_FLAG) && !int_at(call, ROLE_FLAG, 0)))
        return;
    /* MPI may wait for the targets when the access begins, or only when it ends. */
    switch (call->entry->family) {
    case FAMILY_BEGIN_EXPOSURE:
        learn_group(call, &window->origins);
        add_notices(call, &window->origins, INSTR_OP_NOTIFY, INSTR_MPI_OPENING_TAG);
        break;
    case FAMILY_BEGIN_ACCESS:
        learn_group(call, &window->targets);
        add_notices(call, &window->targets, INSTR_OP_PROBE, INSTR_MPI_OPENING_TAG);
        break;
    case FAMILY_END_ACCESS:
        add_notices(call, &window->targets, INSTR_OP_NOTIFIED, INSTR_MPI_OPENING_TAG);
        add_notices(call, &window->targets, INSTR_OP_NOTIFY, INSTR_MPI_CLOSING_TAG);
        break;
    default:
        add_notices(call, &window->origins, INSTR_OP_NOTIFIED, INSTR_MPI_CLOSING_TAG);
    }
}

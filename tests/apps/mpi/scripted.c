/* Plays script.txt. Each line is a message, "FROM TO COMM BYTES SEND RECEIVE", or "-1 HOW 0 0 0 0"
 * to exchange those before it. COMM picks one of several orders of the ranks. */
#include "expect.h"

enum { COMMS = 3, MAX_MESSAGES = 64, ROOM = 1 << 17 };
enum { STANDARD, SYNCHRONOUS, PERSISTENT_SEND, BLOCKING };
enum { NAMED, ANY_SOURCE, PERSISTENT_RECEIVE };

static struct message {
    int from, to, comm, bytes, send, receive;
} batch[MAX_MESSAGES];

static MPI_Comm comms[COMMS];
static int rank_in[COMMS][16];
static MPI_Request requests[2 * MAX_MESSAGES];
static char out[ROOM], in[MAX_MESSAGES][ROOM];

static void post_receive(const struct message *m, int tag, MPI_Request *request)
{
    int source = m->receive == ANY_SOURCE ? MPI_ANY_SOURCE : rank_in[m->comm][m->from];
    if (m->receive == PERSISTENT_RECEIVE) {
        MPI_Recv_init(in[tag], ROOM, MPI_BYTE, source, tag, comms[m->comm], request);
        MPI_Start(request);
    } else {
        MPI_Irecv(in[tag], ROOM, MPI_BYTE, source, tag, comms[m->comm], request);
    }
}

static void post_send(const struct message *m, int tag, MPI_Request *request)
{
    MPI_Datatype type;
    MPI_Comm comm = comms[m->comm];
    int to = rank_in[m->comm][m->to];
    MPI_Type_contiguous(m->bytes, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    *request = MPI_REQUEST_NULL;
    if (m->send == PERSISTENT_SEND) {
        MPI_Send_init(out, 1, type, to, tag, comm, request);
        MPI_Start(request);
    } else if (m->send == BLOCKING) {
        MPI_Send(out, 1, type, to, tag, comm);
    } else {
        (m->send == STANDARD ? MPI_Isend : MPI_Issend)(out, 1, type, to, tag, comm, request);
    }
    MPI_Type_free(&type);
}

static void complete(int how, int count)
{
    MPI_Status statuses[2 * MAX_MESSAGES];
    int done = 0, indexes[2 * MAX_MESSAGES];
    if (how == 0)
        MPI_Waitall(count, requests, statuses);
    while (how == 1 && done != MPI_UNDEFINED)
        MPI_Waitany(count, requests, &done, MPI_STATUS_IGNORE);
    while (how == 2 && done != MPI_UNDEFINED)
        MPI_Waitsome(count, requests, &done, indexes, statuses);
    while (how == 3 && done != MPI_UNDEFINED)
        MPI_Testsome(count, requests, &done, indexes, statuses);
    for (int i = 0; i < count; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&requests[i]);
}

static void exchange(int messages, int how)
{
    int count = 0;
    for (int i = 0; i < messages; i++)
        if (batch[i].to == rank)
            post_receive(&batch[i], i, &requests[count++]);
    for (int i = 0; i < messages; i++)
        if (batch[i].from == rank)
            post_send(&batch[i], i, &requests[count++]);
    complete(how, count);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    for (int i = 0; i < COMMS; i++) {
        int keys[COMMS] = {rank, -rank, (rank + 1) % ranks}, own;
        MPI_Comm_split(MPI_COMM_WORLD, 0, keys[i], &comms[i]);
        MPI_Comm_rank(comms[i], &own);
        MPI_Allgather(&own, 1, MPI_INT, rank_in[i], 1, MPI_INT, MPI_COMM_WORLD);
    }
    FILE *script = fopen("script.txt", "r");
    REQUIRE(script);
    struct message *m = batch;
    while (fscanf(script, "%d %d %d %d %d %d", &m->from, &m->to, &m->comm, &m->bytes, &m->send,
                  &m->receive) == 6) {
        if (m->from >= 0) {
            m++;
            continue;
        }
        exchange((int)(m - batch), m->to);
        m = batch;
    }
    fclose(script);
    return end();
}

/* Every way to send, receive and complete a message, on 2 ranks. */
#include "expect.h"

#include <setjmp.h>

#define WORLD MPI_COMM_WORLD
#define NO_STATUS MPI_STATUS_IGNORE

enum { ROOM = 1 << 16 };
static char out[ROOM], in[ROOM];
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;
static int other;

static void send_modes(void)
{
    MPI_Request r[8];
    for (int i = 0; i < 8; i++)
        EXPECT(0, i + 1, MPI_Irecv(in + 16 * i, 16, MPI_CHAR, other, i, WORLD, &r[i]));
    MPI_Barrier(WORLD);
    MPI_Request s[4];
    EXPECT(1, 0, MPI_Send(out, 1, MPI_CHAR, other, 0, WORLD));
    EXPECT(2, 0, MPI_Bsend(out, 2, MPI_CHAR, other, 1, WORLD));
    EXPECT(3, 0, MPI_Rsend(out, 3, MPI_CHAR, other, 2, WORLD));
    EXPECT(4, 0, MPI_Ssend(out, 4, MPI_CHAR, other, 3, WORLD));
    EXPECT(5, 0, MPI_Isend(out, 5, MPI_CHAR, other, 4, WORLD, &s[0]));
    EXPECT(6, 0, MPI_Ibsend(out, 6, MPI_CHAR, other, 5, WORLD, &s[1]));
    EXPECT(7, 0, MPI_Irsend(out, 7, MPI_CHAR, other, 6, WORLD, &s[2]));
    EXPECT(8, 0, MPI_Issend(out, 8, MPI_CHAR, other, 7, WORLD, &s[3]));
    EXPECT(0, 0, MPI_Waitall(8, r, no_statuses));
    EXPECT(0, 0, MPI_Waitall(4, s, no_statuses));
}

static void exchanges(void)
{
    MPI_Status st;
    int n = 3 + rank, got = 4 * (3 + other);
    EXPECT(4 * n, got,
           MPI_Sendrecv(out, n, MPI_INT, other, 9, in, 99, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                        WORLD, &st));
    REQUIRE(st.MPI_SOURCE == other && st.MPI_TAG == 9);
    EXPECT(16, 16, MPI_Sendrecv_replace(in, 2, MPI_DOUBLE, other, 0, other, 0, WORLD, NO_STATUS));
    EXPECT(0, 0, MPI_Send(out, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    EXPECT(0, 0, MPI_Recv(in, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, NO_STATUS));
    MPI_Request r;
    EXPECT(0, 0, MPI_Irecv(in, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r));
    MPI_Wait(&r, NO_STATUS);
    EXPECT(0, 0, MPI_Irecv(in, 5, MPI_INT, other, 77, WORLD, &r));
    EXPECT(0, 0, MPI_Cancel(&r));
    MPI_Wait(&r, NO_STATUS);
}

static void probes(void)
{
    MPI_Message message;
    MPI_Request r;
    for (int i = 1; i <= 3; i++)
        EXPECT(10 * i, 0, MPI_Bsend(out, 10 * i, MPI_CHAR, other, i, WORLD));
    EXPECT(0, 0, MPI_Probe(other, 1, WORLD, NO_STATUS));
    EXPECT(0, 10, MPI_Recv(in, 99, MPI_CHAR, other, 1, WORLD, NO_STATUS));
    EXPECT(0, 0, MPI_Mprobe(MPI_ANY_SOURCE, 2, WORLD, &message, NO_STATUS));
    EXPECT(0, 20, MPI_Mrecv(in, 99, MPI_CHAR, &message, NO_STATUS));
    for (int found = 0; !found;)
        EXPECT(0, 0, MPI_Improbe(other, 3, WORLD, &found, &message, NO_STATUS));
    EXPECT(0, 30, MPI_Imrecv(in, 99, MPI_CHAR, &message, &r));
    MPI_Wait(&r, NO_STATUS);
    EXPECT(0, 0, MPI_Mprobe(MPI_PROC_NULL, 2, WORLD, &message, NO_STATUS));
    EXPECT(0, 0, MPI_Mrecv(in, 99, MPI_CHAR, &message, NO_STATUS));
}

/* The receives complete in the opposite order, and the first handle is null. */
static void post_three(MPI_Request r[4])
{
    r[0] = MPI_REQUEST_NULL;
    EXPECT(0, 100, MPI_Irecv(in, 1000, MPI_CHAR, other, 1, WORLD, &r[1]));
    EXPECT(0, 20, MPI_Irecv(in + 1000, 1000, MPI_CHAR, MPI_ANY_SOURCE, 2, WORLD, &r[2]));
    EXPECT(0, 3, MPI_Irecv(in + 2000, 1000, MPI_CHAR, other, 3, WORLD, &r[3]));
    EXPECT(3, 0, MPI_Send(out, 3, MPI_CHAR, other, 3, WORLD));
    EXPECT(20, 0, MPI_Send(out, 20, MPI_CHAR, other, 2, WORLD));
    EXPECT(100, 0, MPI_Send(out, 100, MPI_CHAR, other, 1, WORLD));
}

static void completions(void)
{
    MPI_Request r[4];
    MPI_Status statuses[4];
    int index, flag, done, indexes[4];
    post_three(r);
    for (int i = 0; i < 4; i++)
        EXPECT(0, 0, MPI_Waitany(4, r, &index, NO_STATUS));
    REQUIRE(index == MPI_UNDEFINED);
    post_three(r);
    for (done = 0; done != MPI_UNDEFINED;)
        EXPECT(0, 0, MPI_Waitsome(4, r, &done, indexes, statuses));
    post_three(r);
    for (done = 0; done != MPI_UNDEFINED;)
        MPI_Testsome(4, r, &done, indexes, no_statuses);
    post_three(r);
    for (flag = 0; !flag || index != MPI_UNDEFINED;)
        MPI_Testany(4, r, &index, &flag, NO_STATUS);
    post_three(r);
    for (flag = 0; !flag;)
        MPI_Testall(4, r, &flag, no_statuses);
    post_three(r);
    for (flag = 0; !flag;)
        MPI_Request_get_status(r[1], &flag, NO_STATUS);
    for (int i = 0; i < 4; i++)
        for (flag = 0; !flag;)
            MPI_Test(&r[i], &flag, NO_STATUS);
}

static void persistent(void)
{
    MPI_Request r[2];
    EXPECT(0, 0, MPI_Recv_init(in, 50, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &r[0]));
    EXPECT(0, 0, MPI_Send_init(out, 7, MPI_INT, other, 5, WORLD, &r[1]));
    MPI_Waitall(2, r, no_statuses); /* inactive */
    for (int i = 0; i < 100; i++) {
        EXPECT(28, 28, MPI_Startall(2, r));
        MPI_Waitall(2, r, no_statuses);
        MPI_Wait(&r[0], NO_STATUS);
    }
    EXPECT(0, 0, MPI_Request_free(&r[0]));
    MPI_Request_free(&r[1]);

    /* Started again while the last message is still in the buffer. */
    EXPECT(0, 0, MPI_Bsend_init(out, ROOM, MPI_CHAR, other, 6, WORLD, &r[0]));
    for (int i = 0; i < 3; i++) {
        EXPECT(ROOM, 0, MPI_Start(&r[0]));
        MPI_Wait(&r[0], NO_STATUS);
    }
    for (int i = 0; i < 3; i++)
        EXPECT(0, ROOM, MPI_Recv(in, ROOM, MPI_CHAR, other, 6, WORLD, NO_STATUS));
    MPI_Request_free(&r[0]);
}

/* Small sends are complete when posted, and share one handle. */
static void many_pending(void)
{
    enum { MANY = 5000 };
    static MPI_Request r[2 * MANY];
    for (int i = 0; i < MANY; i++)
        EXPECT(0, i % 8, MPI_Irecv(in + 8 * i, 8, MPI_CHAR, rank, 0, WORLD, &r[i]));
    for (int i = 0; i < MANY; i++)
        EXPECT(i % 8, 0, MPI_Isend(out, i % 8, MPI_CHAR, rank, 0, WORLD, &r[MANY + i]));
    MPI_Waitall(2 * MANY, r, no_statuses);
    expect_traffic(rank, MANY, MANY / 8 * 28, MANY, MANY / 8 * 28);
}

/* Each round frees a type and a communicator early, and the next gets their handles. */
static void reused_handles(void)
{
    for (int round = 1; round <= 4; round++) {
        MPI_Datatype type;
        MPI_Comm comm;
        MPI_Request r[2];
        MPI_Type_vector(round, 1, 3, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Comm_split(WORLD, 0, round % 2 ? -rank : rank, &comm);
        int peer = round % 2 ? rank : other;
        EXPECT(0, 4 * round, MPI_Irecv(in, 2, type, MPI_ANY_SOURCE, 0, comm, &r[0]));
        EXPECT(4 * round, 0, MPI_Isend(out, 1, type, peer, 0, comm, &r[1]));
        MPI_Type_free(&type);
        MPI_Barrier(comm);
        MPI_Comm_free(&comm);
        MPI_Waitall(2, r, no_statuses);
    }
}

static int class_of(int error)
{
    int class;
    MPI_Error_class(error, &class);
    return class;
}

static void bad_calls(void)
{
    MPI_Request r[2];
    MPI_Status statuses[2];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int error = EXPECT(0, 0, MPI_Send(out, 1, MPI_INT, 99, 0, WORLD));
    REQUIRE(class_of(error) == MPI_ERR_RANK);
    error = EXPECT(0, 0, MPI_Send(out, 1, MPI_DATATYPE_NULL, other, 0, WORLD));
    REQUIRE(class_of(error) == MPI_ERR_TYPE);
    error = EXPECT(0, 0, MPI_Isend(out, 1, MPI_INT, other, 0, MPI_COMM_NULL, r));
    REQUIRE(class_of(error) == MPI_ERR_COMM);
    error = EXPECT(0, 0, MPI_Bcast(out, 1, MPI_INT, 99, WORLD));
    REQUIRE(class_of(error) == MPI_ERR_ROOT);
    REQUIRE(EXPECT(0, 0, MPI_Wait(NULL, NO_STATUS)) != MPI_SUCCESS);
    REQUIRE(EXPECT(0, 0, MPI_Waitall(-1, r, statuses)) != MPI_SUCCESS);

    EXPECT(0, 4, MPI_Irecv(in, 1, MPI_INT, other, 1, WORLD, &r[0]));
    EXPECT(0, 0, MPI_Irecv(in + 8, 1, MPI_INT, other, 2, WORLD, &r[1])); /* too small */
    EXPECT(4, 0, MPI_Send(out, 1, MPI_INT, other, 1, WORLD));
    EXPECT(8, 0, MPI_Send(out, 2, MPI_INT, other, 2, WORLD));
    MPI_Barrier(WORLD);
    REQUIRE(class_of(MPI_Waitall(2, r, statuses)) == MPI_ERR_IN_STATUS);
}

static jmp_buf recovery;

static void jump_out(MPI_Comm *comm, int *error, ...)
{
    (void)comm;
    (void)error;
    longjmp(recovery, 1);
}

static void abandoned_call(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (!setjmp(recovery))
        MPI_Send(out, 1, MPI_INT, 99, 0, WORLD);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    EXPECT(0, 0, MPI_Barrier(WORLD));
}

static void mpi_4(void)
{
#ifdef MPI_SESSION_NULL
    MPI_Request r[2];
    int n = 3 + rank, got = 3 + other;
    EXPECT(n, got,
           MPI_Isendrecv(out, n, MPI_CHAR, other, 0, in, got, MPI_CHAR, other, 0, WORLD, r));
    MPI_Wait(r, NO_STATUS);
    EXPECT(8, 8, MPI_Isendrecv_replace(in, 2, MPI_INT, other, 0, other, 0, WORLD, r));
    MPI_Wait(r, NO_STATUS);
    EXPECT(0, 0, MPI_Precv_init(in, 4, 2, MPI_INT, other, 0, WORLD, MPI_INFO_NULL, &r[0]));
    EXPECT(0, 0, MPI_Psend_init(out, 4, 2, MPI_INT, other, 0, WORLD, MPI_INFO_NULL, &r[1]));
    EXPECT(32, 32, MPI_Startall(2, r));
    EXPECT(0, 0, MPI_Pready_range(0, 3, r[1]));
    MPI_Waitall(2, r, no_statuses);
    MPI_Request_free(&r[0]);
    MPI_Request_free(&r[1]);
#endif
#if MPI_VERSION >= 4
    EXPECT(0, 12, MPI_Irecv_c(in, 9, MPI_INT, other, 0, WORLD, r));
    EXPECT(12, 0, MPI_Send_c(out, 3, MPI_INT, other, 0, WORLD));
    MPI_Wait(r, NO_STATUS);
#endif
}

int main(void)
{
    static char buffer[4 * ROOM];
    begin(MPI_THREAD_SINGLE);
    other = 1 - rank;
    MPI_Buffer_attach(buffer, sizeof buffer);
    send_modes();
    exchanges();
    probes();
    completions();
    persistent();
    many_pending();
    reused_handles();
    mpi_4();
    bad_calls();
    abandoned_call();
    return end();
}

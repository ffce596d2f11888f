/* instr-merge-mpi. Rank 0 coordinates and forks one worker; every other rank is a worker. */
#include "cli/merge_command.h"
#include "cli/usage.h"
#include "merge/pool.h"

#include <instr/instr.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

/* A packet goes in pieces, as MPI's counts are ints. A short piece is the last. */
enum { PIECE = 1 << 30, TAG = 1, NAP_MILLISECONDS = 1 };

struct mpi_pool {
    struct worker_pool pool;
    struct worker_pool *local;
};

static void send_to(int rank, const struct packet *packet)
{
    for (size_t done = 0; done <= packet->size; done += PIECE) {
        size_t left = packet->size - done;
        MPI_Send(packet->bytes + done, left < PIECE ? (int)left : PIECE, MPI_BYTE, rank, TAG,
                 MPI_COMM_WORLD);
    }
}

static void receive_from(int rank, struct packet *packet)
{
    size_t done = 0;
    for (int size = PIECE; size == PIECE; done += size) {
        MPI_Status status;
        MPI_Probe(rank, TAG, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &size);
        packet_restart(packet, done + size);
        MPI_Recv(packet->bytes + done, size, MPI_BYTE, rank, TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    }
}

/* A rank whose packet has arrived, or -1. A blocking call would spin on a core that others need. */
static int sender(void)
{
    MPI_Status status;
    int arrived = 0;
    /* In some libraries a probe sees only what an earlier call has taken in. */
    for (int tries = 2; tries && !arrived; tries--)
        MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &arrived, &status);
    return arrived ? status.MPI_SOURCE : -1;
}

static int await_sender(void)
{
    int rank;
    while ((rank = sender()) < 0)
        usleep(1000 * NAP_MILLISECONDS);
    return rank;
}

static bool pool_send(struct worker_pool *pool, size_t worker, const struct packet *packet)
{
    struct worker_pool *local = ((struct mpi_pool *)pool)->local;
    if (worker == 0)
        return local->send(local, 0, packet);
    send_to((int)worker, packet);
    return true;
}

static bool pool_receive(struct worker_pool *pool, struct packet *packet)
{
    struct worker_pool *local = ((struct mpi_pool *)pool)->local;
    for (int nap = 0;; nap = NAP_MILLISECONDS) {
        if (forked_pool_wait(local, nap))
            return local->receive(local, packet);
        int rank = sender();
        if (rank >= 0) {
            receive_from(rank, packet);
            return true;
        }
    }
}

static bool link_send(struct link *link, const struct packet *packet)
{
    (void)link;
    send_to(0, packet);
    return true;
}

static bool link_receive(struct link *link, struct packet *packet)
{
    (void)link;
    receive_from(await_sender(), packet);
    return true;
}

/* After a failure workers may still be sending, so each is heard out until it answers in kind. */
static void dismiss_workers(int ranks)
{
    struct packet packet = {0};
    for (int rank = 1; rank < ranks; rank++) {
        MPI_Request request;
        MPI_Isend("", 0, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    }
    for (int left = ranks - 1; left; left -= packet.size == 0)
        receive_from(await_sender(), &packet);
    packet_clear(&packet);
}

static int coordinate(int argc, char **argv, int ranks)
{
    struct mpi_pool self = {{ranks, pool_send, pool_receive}};
    int status = forked_pool_create(1, &self.local) < 0 ? cli_fail_as_noted()
                                                        : merge_command(argc, argv, &self.pool);
    forked_pool_destroy(self.local);
    dismiss_workers(ranks);
    return status;
}

int main(int argc, char **argv)
{
    /* These are answered without MPI, which may not start on a login node. */
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        printf("instr-merge-mpi %s\n", instr_version());
        return cli_close_output(stdout, NULL);
    }
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
        return merge_command(argc, argv, NULL);

    int rank, ranks, status = CLI_DONE;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0) {
        argv[0] = "merge";
        status = coordinate(argc, argv, ranks);
    } else {
        merge_work(&(struct link){link_send, link_receive});
        MPI_Send("", 0, MPI_BYTE, 0, TAG, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return status;
}

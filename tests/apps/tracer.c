/* A full trace of two ranks' MPI calls on one clock, which shares nothing with instr. Preload it
 * after instr, and before instr a copy built with -DFRONT, which only notes who called. Each line
 * of trace.RANK is: function caller start end, and for each operation its kind, tag and request. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef FRONT
void *traced_caller;

/* A tail call, so that instr sees the program's own return address. */
#define TRACE(name, parameters, arguments, ...)                                                    \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        static __typeof__(MPI_##name) *next;                                                       \
        next = next ? next : (__typeof__(next))dlsym(RTLD_NEXT, "MPI_" #name);                     \
        traced_caller = __builtin_return_address(0);                                               \
        return next arguments;                                                                     \
    }
#else
extern void *traced_caller;

static struct line {
    const char *function; /* NULL for an operation of the next call */
    void *caller;
    double start, end;
    char kind;
    int tag;
    MPI_Request request;
} lines[1 << 22];
static size_t line_count;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Kinds: Send, Receive, Probe, Collective, Wait; in lower case if only posted. */
static void note(char kind, int tag, MPI_Request request)
{
    if (line_count + 2 >= sizeof lines / sizeof *lines)
        abort();
    lines[line_count++] = (struct line){.kind = kind, .tag = tag, .request = request};
}

static void note_message(char kind, int peer, int tag, MPI_Request request)
{
    if (peer != MPI_PROC_NULL)
        note(kind, tag, request);
}

static void note_collective(MPI_Comm comm)
{
    int size;
    if (PMPI_Comm_size(comm, &size) == MPI_SUCCESS && size > 1)
        note('C', 0, MPI_REQUEST_NULL);
}

static void note_waits(int count, const MPI_Request *requests)
{
    for (int i = 0; i < count; i++)
        note('W', 0, requests[i]);
}

#define TRACE(name, parameters, arguments, before, after)                                          \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        double start = now();                                                                      \
        before;                                                                                    \
        int result = PMPI_##name arguments;                                                        \
        after;                                                                                     \
        lines[line_count++] = (struct line){"MPI_" #name, traced_caller, start, now()};            \
        return result;                                                                             \
    }

int MPI_Finalize(void)
{
    int rank;
    char name[32];
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int result = PMPI_Finalize();
    snprintf(name, sizeof name, "trace.%d", rank);
    FILE *file = fopen(name, "w");
    Dl_info caller = {0};
    void *known[64] = {0};
    const char *names[64];
    for (const struct line *line = lines; line < lines + line_count; line++) {
        size_t at = (size_t)line->caller % 61;
        if (!line->function) {
            fprintf(file, "%c %d %p\n", line->kind, line->tag, (void *)(size_t)line->request);
            continue;
        }
        if (known[at] != line->caller)
            names[at] = dladdr(known[at] = line->caller, &caller) && caller.dli_sname
                            ? caller.dli_sname
                            : "?";
        fprintf(file, "%s %s %.9f %.9f\n", line->function, names[at], line->start, line->end);
    }
    fclose(file);
    return result;
}
#endif

#define NONE MPI_REQUEST_NULL
#define DATA int n, MPI_Datatype t
#define ADDRESS int p, int g, MPI_Comm c

TRACE(Send, (const void *b, DATA, ADDRESS), (b, n, t, p, g, c), , note_message('S', p, g, NONE))
TRACE(Bsend, (const void *b, DATA, ADDRESS), (b, n, t, p, g, c), , note_message('s', p, g, NONE))
TRACE(Isend, (const void *b, DATA, ADDRESS, MPI_Request *r), (b, n, t, p, g, c, r), ,
      note_message('s', p, g, *r))
TRACE(Recv, (void *b, DATA, ADDRESS, MPI_Status *s), (b, n, t, p, g, c, s), ,
      note_message('R', p, g, NONE))
TRACE(Irecv, (void *b, DATA, ADDRESS, MPI_Request *r), (b, n, t, p, g, c, r), ,
      note_message('r', p, g, *r))
TRACE(Probe, (ADDRESS, MPI_Status *s), (p, g, c, s), , note_message('P', p, g, NONE))
TRACE(Sendrecv,
      (const void *b, DATA, int p, int g, void *b2, int n2, MPI_Datatype t2, int p2, int g2,
       MPI_Comm c, MPI_Status *s),
      (b, n, t, p, g, b2, n2, t2, p2, g2, c, s), note_message('S', p, g, NONE),
      note_message('R', p2, g2, NONE))
TRACE(Wait, (MPI_Request * r, MPI_Status *s), (r, s), note_waits(1, r), )
TRACE(Waitall, (int n, MPI_Request r[], MPI_Status *s), (n, r, s), note_waits(n, r), )
TRACE(Waitany, (int n, MPI_Request r[], int *i, MPI_Status *s), (n, r, i, s),
      MPI_Request given[n + 1];
      memcpy(given, r, n * sizeof *r), note_waits(*i >= 0, given + (*i >= 0 ? *i : 0)))
TRACE(Barrier, (MPI_Comm c), (c), , note_collective(c))
TRACE(Bcast, (void *b, DATA, int root, MPI_Comm c), (b, n, t, root, c), , note_collective(c))
TRACE(Allreduce, (const void *b, void *b2, DATA, MPI_Op o, MPI_Comm c), (b, b2, n, t, o, c), ,
      note_collective(c))
TRACE(Alltoall, (const void *b, DATA, void *b2, int n2, MPI_Datatype t2, MPI_Comm c),
      (b, n, t, b2, n2, t2, c), , note_collective(c))

#include "numbering.h"

enum { MOST_LINKS = 1024 };

struct instr_mpi_link **instr_mpi_links;
unsigned instr_mpi_link_count;

void instr_mpi_numbering_start(int ranks)
{
    instr_mpi_links = instr_layer_allocate((size_t)ranks * sizeof(struct instr_mpi_link *));
    instr_mpi_link_count = instr_mpi_links ? (unsigned)ranks : 0;
}

struct instr_mpi_link *instr_mpi_link_create(int peer)
{
    static int created;
    if (LOAD(created) >= MOST_LINKS)
        return NULL;
    struct instr_mpi_link *link = instr_layer_allocate(sizeof *link), *other = NULL;
    /* A link that began to count late would give wrong numbers. */
    __atomic_add_fetch(&created, link ? 1 : MOST_LINKS, __ATOMIC_RELAXED);
    if (__atomic_compare_exchange_n(&instr_mpi_links[peer], &other, link, false, __ATOMIC_RELEASE,
                                    __ATOMIC_ACQUIRE))
        return link;
    instr_layer_release(link);
    return other;
}

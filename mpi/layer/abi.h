/* The layer's view of mpi.h, and all that differs between the families of MPI. */
#ifndef INSTR_MPI_ABI_H
#define INSTR_MPI_ABI_H

#include <instr/layer.h>
#include <mpi.h>
#include <string.h>

#include "names.h"

#pragma GCC visibility push(hidden)

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For what another thread may read at any moment. */
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/* Any argument of any MPI, at full register width. */
typedef uintptr_t instr_word;
_Static_assert(sizeof(instr_word) >= sizeof(MPI_Count), "instr needs a 64-bit machine");
#ifndef MPI_ABI_VERSION
_Static_assert(sizeof(MPI_Fint) == sizeof(int), "instr needs an MPI whose INTEGER is C's int");
#endif

enum instr_mpi_binding {
    BINDING_C,
    BINDING_FORTRAN,         /* mpif.h and `use mpi` */
    BINDING_F08,             /* `use mpi_f08` */
    BINDING_F08_DESCRIPTORS, /* the same, where buffers come as array descriptors */
    BINDING_COUNT
};

enum instr_mpi_handle_kind {
    HANDLE_COMM = 1,
    HANDLE_WIN,
    HANDLE_FILE,
    HANDLE_REQUEST,
    HANDLE_MESSAGE,
    HANDLE_TYPE,
    HANDLE_OP,
    HANDLE_SESSION,
    HANDLE_GROUP,
};

/* The functions that the layer itself calls. All are local. */
/* clang-format off */
#define PMPI_FUNCTIONS(X)                                                                          \
    X(Comm_create_keyval) X(Comm_free_keyval) X(Comm_set_attr)                                     \
    X(Cart_shift) X(Cartdim_get) X(Comm_get_name) X(Comm_get_parent) X(Comm_group) X(Comm_rank)    \
    X(Comm_remote_group) X(Comm_remote_size) X(Comm_size) X(Comm_test_inter)                       \
    X(Dist_graph_neighbors) X(Dist_graph_neighbors_count) X(Graph_neighbors_count) X(Group_free)   \
    X(Group_incl) X(Group_rank) X(Group_size) X(Group_translate_ranks) X(Query_thread)             \
    X(Graph_neighbors) X(Topo_test) X(Type_size_x) STATUS_FUNCTIONS(X)
#ifdef MPI_ABI_VERSION
#define STATUS_FUNCTIONS(X) X(Get_count_c) X(Test_cancelled)
#else
#define STATUS_FUNCTIONS(X)
#endif
/* clang-format on */

extern struct instr_pmpi {
#define DECLARE(name) __typeof__(PMPI_##name) *name;
    PMPI_FUNCTIONS(DECLARE)
#undef DECLARE
} instr_pmpi;

/* Fortran's sentinels are addresses of variables. */
extern struct instr_mpi_sentinels {
    instr_word in_place, status_ignore, statuses_ignore;
} instr_mpi_sentinels[BINDING_COUNT];

/* Fills instr_pmpi and the predefined handles. False if the program's MPI lacks any. */
bool instr_mpi_abi_load(void);

/* The family's part of that. Its own file, such as abi_mpich.c, has this and the next three. */
bool instr_mpi_abi_load_family(void);

/* Fills instr_mpi_sentinels. Fortran's libraries may be loaded long after MPI starts. */
void instr_mpi_abi_load_fortran(void);

/* The C handle for a Fortran one. Never fails, even on a bad handle. */
instr_word instr_mpi_f2c(enum instr_mpi_handle_kind kind, int handle);

enum instr_mpi_progress { PROGRESS_UNKNOWN, PROGRESS_PENDING, PROGRESS_COMPLETE };

/* Whether a request has completed. Calls no MPI, so any thread may ask. */
enum instr_mpi_progress instr_mpi_request_progress(instr_word request);

/* A status has the same layout in every binding, but Fortran aligns it as an INTEGER. */
typedef MPI_Status instr_mpi_status __attribute__((aligned(4)));

#if defined(MPI_ABI_VERSION)
#include "abi_standard.h"
#elif defined(OPEN_MPI)
#include "abi_open_mpi.h"
#else
#include "abi_mpich.h"
#endif

#pragma GCC visibility pop

#endif

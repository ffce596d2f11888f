#include "export/otf2/kinds.h"

#include <fnmatch.h>
#include <instr/plugin.h>

/* The first pattern that fits a function counts. The list ends with NULL. */
struct kind {
    const char *pattern;
    int value;
};

static int find(const struct kind *kinds, const char *function)
{
    while (kinds->pattern && fnmatch(kinds->pattern, function, FNM_CASEFOLD) != 0)
        kinds++;
    return kinds->pattern ? kinds->value : -1;
}

int collective_of(const char *function)
{
    static const struct kind kinds[] = {
        {"*neighbor*", -1},
        {"*_File_*", -1},
        {"*_init*", -1},
        {"*barrier", OTF2_COLLECTIVE_OP_BARRIER},
        {"*_fence", OTF2_COLLECTIVE_OP_BARRIER},
        {"*bcast*", OTF2_COLLECTIVE_OP_BCAST},
        {"*allgatherv*", OTF2_COLLECTIVE_OP_ALLGATHERV},
        {"*allgather*", OTF2_COLLECTIVE_OP_ALLGATHER},
        {"*gatherv*", OTF2_COLLECTIVE_OP_GATHERV},
        {"*gather*", OTF2_COLLECTIVE_OP_GATHER},
        {"*alltoallv*", OTF2_COLLECTIVE_OP_ALLTOALLV},
        {"*alltoallw*", OTF2_COLLECTIVE_OP_ALLTOALLW},
        {"*alltoall*", OTF2_COLLECTIVE_OP_ALLTOALL},
        {"*allreduce*", OTF2_COLLECTIVE_OP_ALLREDUCE},
        {"*reduce_scatter_block*", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
        {"*reduce_scatter*", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
        {"*reduce*", OTF2_COLLECTIVE_OP_REDUCE},
        {"*scatterv*", OTF2_COLLECTIVE_OP_SCATTERV},
        {"*scatter*", OTF2_COLLECTIVE_OP_SCATTER},
        {"*exscan*", OTF2_COLLECTIVE_OP_EXSCAN},
        {"*scan*", OTF2_COLLECTIVE_OP_SCAN},
        {"*_allocate*", OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE},
        {"*_create*", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
        {"*dup*", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
        {"*_split*", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
        {"*_sub", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
        {"*_merge", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
        {"*_free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
        {"*_disconnect", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
        {NULL}};
    return find(kinds, function);
}

int atomic_of(const char *function)
{
    static const struct kind kinds[] = {
        {"*get_accumulate*", OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE},
        {"*_fetch_and_op", OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE},
        {"*accumulate*", OTF2_RMA_ATOMIC_TYPE_ACCUMULATE},
        {"*_compare_and_swap", OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP},
        {NULL}};
    return find(kinds, function);
}

OTF2_RegionRole role_of(const char *function, int operation)
{
    static const struct kind by_name[] = {
        {"*_File_*", OTF2_REGION_ROLE_FILE_IO},   {"*_Win_*", OTF2_REGION_ROLE_RMA},
        {"*barrier", OTF2_REGION_ROLE_BARRIER},   {"*send*", OTF2_REGION_ROLE_POINT2POINT},
        {"*recv*", OTF2_REGION_ROLE_POINT2POINT}, {"*probe", OTF2_REGION_ROLE_POINT2POINT},
        {"*_Wait*", OTF2_REGION_ROLE_FUNCTION},   {"*_Test*", OTF2_REGION_ROLE_FUNCTION},
        {"*_Start*", OTF2_REGION_ROLE_FUNCTION},  {NULL}};
    int named = find(by_name, function);
    return named >= 0                         ? (OTF2_RegionRole)named
           : operation == INSTR_OP_ALL_TO_ALL ? OTF2_REGION_ROLE_COLL_ALL2ALL
           : operation == INSTR_OP_ONE_TO_ALL ? OTF2_REGION_ROLE_COLL_ONE2ALL
           : operation == INSTR_OP_ALL_TO_ONE ? OTF2_REGION_ROLE_COLL_ALL2ONE
           : operation >= INSTR_OP_ACCESS     ? OTF2_REGION_ROLE_RMA
           : operation >= INSTR_OP_NEIGHBORS  ? OTF2_REGION_ROLE_COLL_OTHER
                                              : OTF2_REGION_ROLE_FUNCTION;
}

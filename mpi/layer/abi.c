#include "abi.h"

#include "library.h"

struct instr_pmpi instr_pmpi;
struct instr_mpi_sentinels instr_mpi_sentinels[BINDING_COUNT];

bool instr_mpi_abi_load(void)
{
    if (!instr_mpi_abi_load_family())
        return false;
    bool complete = true;
#define FIND(name) instr_pmpi.name = (__typeof__(instr_pmpi.name))instr_mpi_symbol("PMPI_" #name);
#define REQUIRE(name) complete = complete && instr_pmpi.name;
    PMPI_FUNCTIONS(FIND)
    PMPI_FUNCTIONS(REQUIRE)
    return complete;
}

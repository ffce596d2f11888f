/* A program with an HDF5 file open across the measurement, and with a hwloc of its own. */
#include "sampled.h"

#include <hdf5.h>

BURNER(compute)

#ifdef WITHOUT_MPI /* MPI itself would call these */
#define FOREIGN(name)                                                                              \
    int name(void)                                                                                 \
    {                                                                                              \
        REQUIRE(!"the program's " #name " was called");                                            \
        return 0;                                                                                  \
    }
FOREIGN(hwloc_get_api_version)
FOREIGN(hwloc_topology_init)
FOREIGN(hwloc_topology_load)
FOREIGN(hwloc_bitmap_alloc)
FOREIGN(hwloc_get_type_depth)
#endif

static void write_answer(hid_t file)
{
    int answer = 42;
    hid_t set = H5Dcreate2(file, "answer", H5T_NATIVE_INT, H5Screate(H5S_SCALAR), H5P_DEFAULT,
                           H5P_DEFAULT, H5P_DEFAULT);
    REQUIRE(H5Dwrite(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, &answer) >= 0);
}

int main(void)
{
    BEGIN_MEASUREMENT();
    write_answer(H5Fcreate("closed.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    REQUIRE(H5close() >= 0);
    hid_t file = H5Fcreate("open.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    compute(0.1);
    END_MEASUREMENT();
    write_answer(file);
    REQUIRE(H5close() >= 0);
    return puts("done") < 0;
}

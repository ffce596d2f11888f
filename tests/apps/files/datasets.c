/* Writes one dataset of 8 MB with HDF5: through MPI-IO if that is a parallel build. */
#include <hdf5.h>
#include <mpi.h>

enum { COUNT = 1000000 };

static __attribute__((noinline)) int save_dataset(void)
{
    static double values[COUNT];
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#ifdef H5_HAVE_PARALLEL
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
#endif
    hid_t file = H5Fcreate("values.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(1, (hsize_t[]){COUNT}, NULL);
    hid_t set =
        H5Dcreate2(file, "values", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    herr_t status = H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    return H5Dclose(set) < 0 || H5Fclose(file) < 0 || H5Pclose(access) < 0 || status < 0;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int failed = save_dataset();
    MPI_Finalize();
    return failed;
}

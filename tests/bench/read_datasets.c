/* The least that any merger must do: reads every dataset of the files named on stdin, in its stored
 * type, with plain HDF5 on one thread. Prints how many bytes that gave. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t total, capacity;
static void *buffer;

static herr_t read_dataset(hid_t dataset)
{
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset);
    size_t size = H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
    if (size > capacity) {
        free(buffer);
        buffer = malloc(capacity = size);
    }
    total += size;
    herr_t status = size ? H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer) : 0;
    H5Sclose(space);
    H5Tclose(type);
    return status;
}

static herr_t read_object(hid_t parent, const char *name, const H5L_info_t *link, void *user)
{
    (void)link;
    hid_t object = H5Oopen(parent, name, H5P_DEFAULT);
    herr_t status = H5Iget_type(object) == H5I_GROUP
                        ? H5Literate(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, read_object, user)
                        : read_dataset(object);
    H5Oclose(object);
    return status;
}

int main(void)
{
    for (char path[4096]; fgets(path, sizeof path, stdin);) {
        path[strcspn(path, "\n")] = '\0';
        hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
        if (read_object(file, "/", NULL, NULL) < 0)
            return 1;
        H5Fclose(file);
    }
    printf("%zu\n", total);
    return 0;
}

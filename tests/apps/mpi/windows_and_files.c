/* One-sided communication and MPI-IO, on 2 ranks. */
#include "expect.h"

#define INT MPI_INT
#define NO_STATUS MPI_STATUS_IGNORE

static int out[64], in[64];

static void window(void)
{
    MPI_Win win;
    MPI_Request r;
    int *base, other = 1 - rank;
    EXPECT(0, 0, MPI_Win_allocate(256, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win));
    EXPECT(0, 0, MPI_Win_fence(0, win));
    EXPECT(12, 0, MPI_Put(out, 3, INT, other, 0, 3, INT, win));
    EXPECT(0, 0, MPI_Put(out, 3, INT, MPI_PROC_NULL, 0, 3, INT, win));
    EXPECT(0, 20, MPI_Get(in, 5, INT, other, 8, 5, INT, win));
    EXPECT(8, 0, MPI_Accumulate(out, 2, INT, other, 16, 2, INT, MPI_SUM, win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    EXPECT(0, 0, MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win));
    EXPECT(8, 8, MPI_Get_accumulate(out, 2, INT, in, 2, INT, other, 0, 2, INT, MPI_SUM, win));
    EXPECT(0, 8,
           MPI_Get_accumulate(NULL, 2, INT, in + 2, 2, INT, other, 0, 2, INT, MPI_NO_OP, win));
    EXPECT(4, 4, MPI_Fetch_and_op(out, in + 4, INT, other, 0, MPI_SUM, win));
    EXPECT(8, 4, MPI_Compare_and_swap(out, out + 1, in + 5, INT, other, 4, win));
    EXPECT(0, 4, MPI_Rget(in + 6, 1, INT, other, 8, 1, INT, win, &r));
    MPI_Wait(&r, NO_STATUS);
    EXPECT(0, 0, MPI_Win_unlock(other, win));
    EXPECT(0, 0, MPI_Win_free(&win));
}

static void file(void)
{
    MPI_File f;
    MPI_Request r;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
    EXPECT(0, 0, MPI_File_open(MPI_COMM_WORLD, "data", mode, MPI_INFO_NULL, &f));
    EXPECT(40, 0, MPI_File_write_at_all(f, 40 * rank, out, 10, INT, NO_STATUS));
    EXPECT(8, 0, MPI_File_iwrite_at(f, 80 + 8 * rank, out, 2, INT, &r));
    MPI_Wait(&r, NO_STATUS);
    EXPECT(0, 0, MPI_File_sync(f));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(f);
    EXPECT(0, 16, MPI_File_read_at(f, 80, in, 64, INT, NO_STATUS)); /* up to the end */
    EXPECT(0, 12, MPI_File_iread_at(f, 0, in, 3, INT, &r));
    EXPECT(0, 0, MPI_Wait(&r, NO_STATUS));
    EXPECT(0, 0, MPI_File_read_at_all_begin(f, 0, in, 5, INT));
    EXPECT(0, 20, MPI_File_read_at_all_end(f, in, NO_STATUS));
    EXPECT(0, 0, MPI_File_close(&f));
}

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    window();
    file();
    return end();
}

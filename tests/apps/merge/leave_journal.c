/* Measures itself without MPI, says "ready" once a flush has passed, and waits to be killed. */
#include <instr/instr.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    if (instr_start() < 0)
        return 1;
    for (int i = 0; i < 7; i++) {
        instr_region_begin("étape");
        instr_region_end("étape");
    }
    usleep(400000);
    puts("ready");
    fflush(stdout);
    pause();
}

/* Runs `instr seal` on a finished journal, unseen by the application. */
#ifndef INSTR_SESSION_SEALER_H
#define INSTR_SESSION_SEALER_H

#include <stdint.h>

enum { INSTR_SEAL_SECONDS = 60 };

/* Notes the search paths. At the end the environment may be changing, and the loader's lock held.
 */
void instr_sealer_prepare(void);

/* On a thread that blocks every signal. The command begins at once, but completes the rank file
 * only after the release; if that is late, it begins again then. Returns NULL, or why there is no
 * rank file. */
const char *instr_sealer_run(const char *journal);

/* `finalize_ns` is what MPI_Finalize took, or 0. Only the first call counts. The second returns it.
 */
void instr_sealer_release(int64_t finalize_ns);
int64_t instr_sealer_await_release(void);

#endif

/* Runs `instr seal` on a finished journal, unseen by the application. */
#ifndef INSTR_SESSION_SEALER_H
#define INSTR_SESSION_SEALER_H

enum { INSTR_SEAL_SECONDS = 60 };

/* Notes the search paths. At the end the environment may be changing, and the loader's lock held.
 */
void instr_sealer_prepare(void);

/* On a thread that blocks every signal. Returns NULL, or why there is no rank file. */
const char *instr_sealer_run(const char *journal);

#endif

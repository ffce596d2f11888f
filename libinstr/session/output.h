/* Where a rank's files go. Ranks agree on it without talking. */
#ifndef INSTR_SESSION_OUTPUT_H
#define INSTR_SESSION_OUTPUT_H

#include <instr/layer.h>
#include <limits.h>

struct instr_output {
    char shown[PATH_MAX];  /* INSTR_OUTPUT as the user gave it */
    char folder[PATH_MAX]; /* the same, absolute: the application may change directory */
    char base_name[128];   /* the run folder's name, unless an earlier launch has that */
    bool name_may_recur;
    char run_name[160];
    char journal[PATH_MAX];
};

/* Touches no file. `run_id` is "" where there is none. */
void instr_output_plan(struct instr_output *output, const char *folder, const char *run_id,
                       const struct instr_layer_launch *launch);

/* Makes the folders, and settles `run_name` and `journal`. Returns 0 or an errno. */
int instr_output_prepare(struct instr_output *output);

/* Once the journal is gone: makes the same folders again, if no other launch has. Returns 0 or an
 * errno. */
int instr_output_restore(struct instr_output *output);

#endif

/* The counts of `instr stat`, and how they are shown. */
#ifndef INSTR_MACHINE_TALLY_H
#define INSTR_MACHINE_TALLY_H

#include "machine/target.h"

#include <instr/instr.h>
#include <stdio.h>

struct tally;

/* Starts counting those of the list's events that open. The list must outlive the tally. NULL with
 * instr_last_error if the target cannot be counted at all. */
struct tally *tally_create(const instr_event_list *list, struct target *target);
void tally_destroy(struct tally *tally);

/* Takes the final counts, once the target has run. */
void tally_finish(struct tally *tally);

void tally_print_text(const struct tally *tally, FILE *output);
void tally_print_json(const struct tally *tally, FILE *output);

#endif

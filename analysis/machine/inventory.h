/* What `instr events` lists. */
#ifndef INSTR_MACHINE_INVENTORY_H
#define INSTR_MACHINE_INVENTORY_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* The events and metric groups whose name, source or description holds one of the NULL-ended
 * `words`, in any case; or all of them for no word. A word that is itself a valid event is listed
 * too. Each is tried on this machine. The result is the command's JSON, which the caller releases.
 */
json_t *inventory_take(char *const *words);

/* Unless `everything`, it only counts those of the CPU's and kernel's own that do not open. */
void inventory_print(const json_t *inventory, bool everything, FILE *output);

#endif

/* Which CPU this is, for the definitions that depend on it. The texts are static; thread-safe. */
#ifndef INSTR_EVENTS_CPU_H
#define INSTR_EVENTS_CPU_H

/* "intel", "amd", "arm" for any arm64, or "". Loads nothing. */
const char *instr_cpu_vendor(void);

/* libpfm4's names for its kinds of core, such as "spr" or "adl_glc adl_grt"; "" if unknown. Asks
 * libpfm4 only about a CPU that instr's own table lacks. */
const char *instr_cpu_model(void);

#endif

/* What libpfm4 knows of this CPU. Each call loads the library if need be, and is thread-safe. */
#ifndef INSTR_EVENTS_NATIVE_H
#define INSTR_EVENTS_NATIVE_H

/* Its names for the core PMUs, such as "skx" or "adl_glc adl_grt"; "" for a CPU it does not know,
 * and NULL if it cannot be loaded. Static. */
const char *instr_native_cpu(void);

#endif

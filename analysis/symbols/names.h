#ifndef INSTR_SYMBOLS_NAMES_H
#define INSTR_SYMBOLS_NAMES_H

/* What the programmer calls a C, C++ or Fortran symbol: demangled, and without the suffixes of
 * versions and of a compiler's clones (".cold", ".isra.0"). Pooled. */
const char *symbol_readable_name(const char *symbol);

/* Where a compiler's mark of an outlined OpenMP construct begins in the symbol; or NULL. */
const char *symbol_outlined_suffix(const char *symbol);

#endif

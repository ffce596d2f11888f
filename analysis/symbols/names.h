#ifndef INSTR_SYMBOLS_NAMES_H
#define INSTR_SYMBOLS_NAMES_H

/* What the programmer calls a C, C++ or Fortran symbol: demangled, and without the suffixes of
 * versions and of a compiler's clones (".cold", ".isra.0"). Pooled. */
const char *symbol_readable_name(const char *symbol);

#endif

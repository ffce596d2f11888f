/* Where the rest of this installation is. It is found from the running code, so it can be moved. */
#ifndef INSTR_BASE_INSTALL_H
#define INSTR_BASE_INSTALL_H

/* The absolute path of the folder with the libraries. Static; thread-safe. */
const char *instr_install_libdir(void);

#endif

#ifndef INSTR_SESSION_SAMPLING_H
#define INSTR_SESSION_SAMPLING_H

/* Offers INSTR_SAMPLING_SERVICE. After the layer's services, and before any plugin starts. */
void instr_sampling_provide(void);

#endif

/* The run's samples of work, in classes. Private to samples.c and excess.c. */
#ifndef INSTR_DIAGNOSE_ACCOUNT_SAMPLES_H
#define INSTR_DIAGNOSE_ACCOUNT_SAMPLES_H

#include "diagnose/account/excess.h"

struct sample {
    uint64_t key; /* of its class */
    uint32_t node;
    float share; /* of the class's weight */
};

/* Each is there once for every class that it is in. A class is known by its first sample. */
struct samples {
    const struct job *job;
    bool is_read;
    struct sample *all;
    size_t count;
};

#define EACH_SAMPLE(name, samples, class)                                                          \
    for (const struct sample *name = (samples)->all + (class);                                     \
         (name) < (samples)->all + (samples)->count && (name)->key == (samples)->all[class].key;   \
         (name)++)

#endif

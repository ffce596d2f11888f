/* Short names for functions that are listed together, which keep what tells them apart. */
#ifndef INSTR_PRESENT_LABELS_H
#define INSTR_PRESENT_LABELS_H

#include <stddef.h>

/* All texts are pooled or outlive the label. Only `function` is required. */
struct label {
    const char *function; /* demangled, and escaped if it is to be fitted */
    const char *file, *module;
    int line;
    const char *caller; /* of code without a name: a brief name */

    /* Set by labels_tell_apart. */
    size_t identity;      /* alike for labels of the same function */
    const char *name;     /* brief */
    const char *abridged; /* with only the template arguments that differ; NULL if it has no kin */
    const char *suffix;   /* an overload's parameters, and a namesake's place */
};

void labels_tell_apart(struct label *labels, size_t count);

/* Pooled. The second is at most `width` columns wide. */
const char *label_text(const struct label *label);
const char *label_fit(const struct label *label, size_t width);

#endif

/* Files of metric groups, and formulas as reports find them in rank files. */
#include "events/definitions.h"
#include "events/formula.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static double length_of(const char *event, void *user)
{
    (void)user;
    return (double)strlen(event) - 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    double value;
    struct instr_definitions definitions;
    instr_definitions_parse(&definitions, (const char *)data, size, "input");
    /* Lists rely on a parsed line's formula being well formed. */
    for (size_t i = 0; i < definitions.count; i++) {
        const char *formula = definitions.lines[i].formula;
        if (*formula && instr_formula_evaluate(formula, length_of, NULL, 1, &value) < 0)
            abort();
    }
    instr_definitions_release(&definitions);

    char *text = strndup((const char *)data, size);
    if (text && instr_formula_evaluate(text, length_of, NULL, 1, &value) == 0 && isinf(value))
        abort();
    free(text);
    return 0;
}

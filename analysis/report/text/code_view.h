/* The costs and names by which a list or tree shows code. The overview leaves out the insides of
 * libraries; a part that was asked for has every function. */
#ifndef INSTR_REPORT_TEXT_CODE_VIEW_H
#define INSTR_REPORT_TEXT_CODE_VIEW_H

#include "report/text/text.h"

struct code_view {
    struct text *text;
    const struct profile_code *code;
    struct measure measure;
    struct text_states states;

    const struct profile_costs *detail; /* the measure's costs as they were sampled */
    uint32_t *targets;                  /* see library_call_nodes; NULL in a detailed part */
    struct profile_costs *moved[3];
};

/* As text_start_code. If it returns true, the view must be closed. */
bool code_view_open(struct code_view *view, struct text *text, const char *title);
void code_view_close(struct code_view *view);

struct label code_view_label(const struct code_view *view, uint32_t function);

/* How the own costs of these functions vary over the ranks; `ranks` is 0 where that is not known.
 * The caller frees the array. */
struct spread *code_view_spreads(const struct code_view *view, const uint32_t *functions,
                                 size_t count);

#endif

/* The members of the page's data; page/data.js describes each. All return new references. Whatever
 * grows with the job or the program is binned or cut here, so that the page stays small. */
#ifndef INSTR_HTML_DATA_H
#define INSTR_HTML_DATA_H

#include "report/data/data.h"
#include "report/measure.h"

struct html_source {
    struct report *report;
    profile *profile;
    const struct profile_run *run;
    struct measures measures;

    /* Charts show neighbouring ranks together, in at most a few hundred groups. */
    int group_size, group_count;

    /* Every rank once, in the order in which they get what room there is. */
    int *ranks_by_interest;
};

/* html.c: the first `limit` rows of a section of the report, and how many it has. */
json_t *html_excerpt(const struct html_source *source, const char *section, size_t limit);

/* ranks.c */
void html_arrange_ranks(struct html_source *source, int chosen_rank);
json_t *html_ranks(const struct html_source *source);
json_t *html_memory(const struct html_source *source);
json_t *html_placement(const struct html_source *source);

/* matrix.c */
json_t *html_matrix(const struct html_source *source);

/* series.c */
json_t *html_series(const struct html_source *source);

/* calls.c: its usual limits are divided by `reduction`. */
json_t *html_calls(const struct html_source *source, size_t reduction);

/* sites.c */
json_t *html_sites(const struct html_source *source);
json_t *html_lines(const struct html_source *source);

/* tables.c */
json_t *html_tables(const struct html_source *source);

/* A spread as a short list; null for NULL, or if no rank counts. */
json_t *html_spread(const struct spread *spread);

#endif

/* What the files that write an OTF2 archive share. Events come first, and gather the definitions
 * that they need. */
#ifndef INSTR_EXPORT_OTF2_ARCHIVE_H
#define INSTR_EXPORT_OTF2_ARCHIVE_H

#include "export/calls.h"

#include <otf2/otf2.h>

/* Of the one attribute, and of the one group that is no communicator's. */
enum { SITE_ATTRIBUTE = 0, LOCATIONS_GROUP = 0 };

struct communicator {
    int64_t name, maker; /* string cells */
    struct rank_list members;
    bool has_list;         /* its table's list of members has been added */
    OTF2_CommRef ref;      /* undefined for a file */
    OTF2_RmaWinRef window; /* undefined until an event takes it for one */
};

struct archive {
    OTF2_Archive *handle;
    OTF2_GlobalDefWriter *definitions; /* once the events are written */
    const struct export_calls *calls;
    struct keyset strings;       /* string cells */
    struct keyset sites;         /* file, line */
    struct groups regions;       /* OTF2_RegionRole, by name and paradigm */
    struct groups communicators; /* by id */
    struct groups positions;     /* int64_t: a rank in a communicator, by id and world rank */
    OTF2_RmaWinRef window_count;
    struct location {
        int rank;
        int64_t thread;
        uint64_t events;
    } * locations;
    size_t location_count;
    int64_t last_time;
};

/* Defines it if it is new. */
OTF2_StringRef archive_string(struct archive *self, const char *text);

/* Thread 0's is its rank. */
static inline OTF2_LocationRef location_ref(int rank, int64_t thread)
{
    return (uint64_t)thread << 32 | (uint32_t)rank;
}

void archive_gather_communicators(struct archive *self);
void archive_define_communicators(struct archive *self);
void archive_clear_communicators(struct archive *self);

/* OTF2_UNDEFINED_UINT32 if it is no member. */
uint32_t archive_position(const struct archive *self, int64_t communicator, int world_rank);

/* Writes a location for each of a rank's threads. Unless it `is_chosen`, that is an empty one. */
void archive_write_rank(struct archive *self, int rank, bool is_chosen);

#endif

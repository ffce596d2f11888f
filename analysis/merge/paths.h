/* The modules, instructions and call paths of some ranks, each numbered once, before any has a
 * name. Load addresses play no part. Number 0 of each is "none". */
#ifndef INSTR_MERGE_PATHS_H
#define INSTR_MERGE_PATHS_H

#include "merge/packet.h"
#include "store/keyset.h"

#include <instr/plugin.h>

/* The cells of their keys. A location with a label and no module is no code, and its address is a
 * path_label. One with both is a line of interpreted code. */
enum { MODULE_PATH, MODULE_BUILD_ID, MODULE_IS_PROGRAM };
enum { LOCATION_MODULE, LOCATION_ADDRESS, LOCATION_LABEL };
enum { STACK_PARENT, STACK_LOCATION };
enum path_label { LABEL_MARKER, LABEL_MPI };

struct paths {
    struct keyset modules, locations, stacks;
};

struct paths_mark {
    size_t modules, locations, stacks;
};

/* What the numbers of one struct paths are in another. */
struct paths_map {
    int64_t *locations, *stacks;
    size_t location_count, stack_count;
};

struct paths paths_create(void);
void paths_clear(struct paths *paths);

int64_t paths_module(struct paths *paths, int64_t path, int64_t build_id, bool is_program);
int64_t paths_location(struct paths *paths, int64_t module, int64_t address);
int64_t paths_label(struct paths *paths, enum path_label kind, int64_t text);
int64_t paths_source_line(struct paths *paths, const instr_source_line *line);
/* From such a location's key. All but the language. */
instr_source_line paths_source_line_at(const int64_t *key);
int64_t paths_stack(struct paths *paths, int64_t parent, int64_t location);

/* Packs what was added since the mark, for a copy that stood at that mark to catch up. */
struct paths_mark paths_mark(const struct paths *paths);
void paths_pack(const struct paths *paths, struct paths_mark since, struct packet *packet);
void paths_unpack(struct paths *paths, struct packet *packet);

/* Adds all of `other`. */
struct paths_map paths_absorb(struct paths *paths, const struct paths *other);
void paths_map_clear(struct paths_map *map);

#endif

#include "merge/paths.h"

#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

struct paths paths_create(void)
{
    struct paths paths = {{.width = 3}, {.width = 3}, {.width = 2}};
    paths_module(&paths, 0, 0, false);
    paths_location(&paths, 0, 0);
    paths_stack(&paths, -1, 0);
    return paths;
}

void paths_clear(struct paths *paths)
{
    keyset_clear(&paths->modules);
    keyset_clear(&paths->locations);
    keyset_clear(&paths->stacks);
}

int64_t paths_module(struct paths *paths, int64_t path, int64_t build_id, bool is_program)
{
    return (int64_t)keyset_add(&paths->modules, (int64_t[]){path, build_id, is_program});
}

int64_t paths_location(struct paths *paths, int64_t module, int64_t address)
{
    return (int64_t)keyset_add(&paths->locations, (int64_t[]){module, address, 0});
}

int64_t paths_label(struct paths *paths, enum path_label kind, int64_t text)
{
    return (int64_t)keyset_add(&paths->locations, (int64_t[]){0, kind, text});
}

/* Its module is "[language]", its label the function and the file with a line break between, and
 * its address the two line numbers. */
enum { LINE_BITS = 24, LINE_MASK = (1 << LINE_BITS) - 1 };

int64_t paths_source_line(struct paths *paths, const instr_source_line *line)
{
    const char *label =
        memory_format("%.*s\n%s", (int)strcspn(line->function, "\n"), line->function, line->file);
    int64_t key[] = {
        paths_module(paths, string_id(memory_format("[%s]", line->language)), 0, false),
        (int64_t)(line->first_line & LINE_MASK) << LINE_BITS | (line->line & LINE_MASK),
        string_id(label)};
    return (int64_t)keyset_add(&paths->locations, key);
}

instr_source_line paths_source_line_at(const int64_t *key)
{
    const char *label = string_text(key[LOCATION_LABEL]);
    size_t length = strcspn(label, "\n");
    return (instr_source_line){NULL, memory_format("%.*s", (int)length, label),
                               label + length + (label[length] != 0),
                               (int32_t)(key[LOCATION_ADDRESS] >> LINE_BITS),
                               (int32_t)(key[LOCATION_ADDRESS] & LINE_MASK)};
}

int64_t paths_stack(struct paths *paths, int64_t parent, int64_t location)
{
    return (int64_t)keyset_add(&paths->stacks, (int64_t[]){parent, location});
}

struct paths_mark paths_mark(const struct paths *paths)
{
    return (struct paths_mark){paths->modules.count, paths->locations.count, paths->stacks.count};
}

enum {
    MODULE_STRINGS = 1 << MODULE_PATH | 1 << MODULE_BUILD_ID,
    LOCATION_STRINGS = 1 << LOCATION_LABEL,
};

static void pack_keys(const struct keyset *set, size_t first, unsigned strings,
                      struct packet *packet)
{
    packet_put(packet, (int64_t)(set->count - first));
    for (size_t number = first; number < set->count; number++)
        for (size_t i = 0; i < set->width; i++)
            (strings >> i & 1 ? packet_put_string : packet_put)(packet, keyset_key(set, number)[i]);
}

static void unpack_keys(struct keyset *set, unsigned strings, struct packet *packet)
{
    for (int64_t count = packet_get(packet), key[3]; count > 0 && !packet->broken; count--) {
        for (size_t i = 0; i < set->width; i++)
            key[i] = strings >> i & 1 ? packet_get_string(packet) : packet_get(packet);
        keyset_add(set, key);
    }
}

void paths_pack(const struct paths *paths, struct paths_mark since, struct packet *packet)
{
    pack_keys(&paths->modules, since.modules, MODULE_STRINGS, packet);
    pack_keys(&paths->locations, since.locations, LOCATION_STRINGS, packet);
    pack_keys(&paths->stacks, since.stacks, 0, packet);
}

void paths_unpack(struct paths *paths, struct packet *packet)
{
    unpack_keys(&paths->modules, MODULE_STRINGS, packet);
    unpack_keys(&paths->locations, LOCATION_STRINGS, packet);
    unpack_keys(&paths->stacks, 0, packet);
}

struct paths_map paths_absorb(struct paths *paths, const struct paths *other)
{
    int64_t *modules = memory_array(other->modules.count, sizeof *modules);
    struct paths_map map = {memory_array(other->locations.count, sizeof(int64_t)),
                            memory_array(other->stacks.count, sizeof(int64_t)),
                            other->locations.count, other->stacks.count};
    for (size_t i = 1; i < other->modules.count; i++)
        modules[i] = (int64_t)keyset_add(&paths->modules, keyset_key(&other->modules, i));
    for (size_t i = 1; i < map.location_count; i++) {
        const int64_t *key = keyset_key(&other->locations, i);
        int64_t moved[] = {modules[key[LOCATION_MODULE]], key[LOCATION_ADDRESS],
                           key[LOCATION_LABEL]};
        map.locations[i] = (int64_t)keyset_add(&paths->locations, moved);
    }
    for (size_t i = 1; i < map.stack_count; i++) {
        const int64_t *key = keyset_key(&other->stacks, i);
        map.stacks[i] =
            paths_stack(paths, map.stacks[key[STACK_PARENT]], map.locations[key[STACK_LOCATION]]);
    }
    free(modules);
    return map;
}

void paths_map_clear(struct paths_map *map)
{
    free(map->locations);
    free(map->stacks);
    *map = (struct paths_map){0};
}

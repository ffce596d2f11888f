#include "symbols/binary.h"

#include "store/inputs.h"
#include "store/memory.h"
#include "store/path.h"
#include "store/strings.h"
#include "symbols/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define CURE "give the binary that ran, or its folder, to `instr merge --binaries`"

/* File servers and compute nodes keep slightly different times. */
#define CLOCK_SLACK_NS INT64_C(2000000000)

struct search {
    const struct symbols_query *query;
    struct binary *binary;
    const char *link;   /* the name that a debug link gives, or NULL */
    GElf_Word checksum; /* of that file */
};

/* What shows that a file is the module, where it has no build id. */
enum proof { BY_AGE, BY_USERS_WORD, BY_CHECKSUM };

static const char *build_id_of(Elf *elf)
{
    enum { LONGEST = 64 };
    const void *bytes;
    char hex[2 * LONGEST + 1] = "";
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    for (ssize_t i = 0; i < size && i < LONGEST; i++)
        snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
    return string_keep(hex);
}

static GElf_Word checksum_of(Elf *elf)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    return (GElf_Word)crc32_z(0, (const Bytef *)bytes, size);
}

static const char *mismatch(const struct search *search, Elf *elf, int64_t written,
                            enum proof proof)
{
    const struct symbols_query *query = search->query;
    if (!elf || elf_kind(elf) != ELF_K_ELF)
        return "it is no longer a program or library";
    if (strcmp(build_id_of(elf), query->build_id) != 0)
        return "it was rebuilt or replaced since the run (its build id differs)";
    if (*query->build_id)
        return NULL;
    if (proof == BY_AGE && written - CLOCK_SLACK_NS > query->run_start_unix_ns)
        return "it has no build id, and was written after the run began";
    if (proof == BY_CHECKSUM && checksum_of(elf) != search->checksum)
        return "it is the debug file of another build";
    return NULL;
}

/* Keeps the file if it is the module. Returns NULL, or why not. */
static const char *offer(struct search *search, const char *path, enum proof proof)
{
    struct binary *binary = search->binary;
    struct stat status;
    if (input_stat(path, &status) != 0)
        return errno == ENOENT ? "it was moved or deleted since the run" : strerror(errno);
    if (!S_ISREG(status.st_mode) || binary->count == BINARY_MAX_FILES)
        return "it is not an ordinary file";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return strerror(errno);
    int64_t written = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    const char *problem = mismatch(search, elf, written, proof);
    if (problem) {
        elf_end(elf);
        close(descriptor);
        return problem;
    }
    /* A copy is newer than its build, which came before the run. */
    int64_t start = search->query->run_start_unix_ns;
    if (!binary->count)
        binary->built_unix_ns = written - CLOCK_SLACK_NS > start ? start : written;
    binary->files[binary->count] = elf;
    binary->descriptors[binary->count++] = descriptor;
    return NULL;
}

static void offer_by_build_id(struct search *search, const char *folder)
{
    const char *id = search->query->build_id;
    if (strlen(id) > 2)
        offer(search, memory_format("%s/.build-id/%.2s/%s.debug", folder, id, id + 2), BY_AGE);
}

static void offer_with_debug_link(struct search *search, const char *path, const char **problem,
                                  enum proof proof)
{
    *problem = offer(search, path, proof);
    if (*problem)
        return;
    const char *link = dwelf_elf_gnu_debuglink(search->binary->files[search->binary->count - 1],
                                               &search->checksum);
    int length = (int)(path_base_name(path) - path);
    if (!link)
        return;
    search->link = link;
    offer(search, memory_format("%.*s%s", length, path, link), BY_CHECKSUM);
    offer(search, memory_format("%.*s.debug/%s", length, path, link), BY_CHECKSUM);
    offer(search, memory_format(SYSTEM_DEBUG_FOLDER "%.*s%s", length, path, link), BY_CHECKSUM);
}

/* The build id tells whether a file is the module, whatever its name. Without one, the user's word
 * and the name must do. */
static void offer_named(struct search *search, const char *path)
{
    const char *problem;
    if (*search->query->build_id ||
        strcmp(path_base_name(path), path_base_name(search->query->path)) == 0)
        offer_with_debug_link(search, path, &problem, BY_USERS_WORD);
}

/* "libm.so.6" also stands for "libm.so.6.1" and "libm.so.6.debug". */
static void offer_if_alike(const char *path, void *user)
{
    struct search *search = user;
    const char *wanted = path_base_name(search->query->path);
    if (strncmp(path_base_name(path), wanted, strlen(wanted)) == 0)
        offer_named(search, path);
}

static bool has_debug_info(const struct binary *binary)
{
    Elf *owner;
    return binary_debug_section(binary, &owner) != NULL;
}

static void offer_if_linked(const char *path, void *user)
{
    struct search *search = user;
    if (strcmp(path_base_name(path), search->link) == 0)
        offer(search, path, BY_CHECKSUM);
}

static void offer_linked_in_places(struct search *search)
{
    for (const char *const *place = search->query->places;
         search->link && place && *place && !has_debug_info(search->binary); place++) {
        offer(search, *place, BY_CHECKSUM);
        folder_walk(*place, offer_if_linked, search);
    }
}

static void offer_from_servers(struct search *search)
{
    const char *id = search->query->build_id, *path;
    if (!search->binary->count && (path = debuginfod_fetch(id, DEBUGINFOD_EXECUTABLE)))
        offer(search, path, BY_AGE);
    if (!has_debug_info(search->binary) && (path = debuginfod_fetch(id, DEBUGINFOD_DEBUG_FILE)))
        offer(search, path, BY_AGE);
}

const char *binary_find(const struct symbols_query *query, struct binary *binary)
{
    *binary = (struct binary){0};
    struct search search = {query, binary};
    const char *problem;
    elf_version(EV_CURRENT);
    for (const char *const *place = query->places; place && *place; place++) {
        offer_named(&search, *place);
        offer_named(&search, memory_format("%s/%s", *place, query->path));
        folder_walk(*place, offer_if_alike, &search);
        offer_by_build_id(&search, *place);
    }
    offer_with_debug_link(&search, query->path, &problem, BY_AGE);
    char *real_path = problem ? NULL : realpath(query->path, NULL);
    binary->real_path = string_keep(real_path);
    free(real_path);
    offer_by_build_id(&search, SYSTEM_DEBUG_FOLDER);
    offer_linked_in_places(&search);
    offer_from_servers(&search);
    return binary->count ? NULL : memory_format("%s; " CURE, problem);
}

void binary_clear(struct binary *binary)
{
    while (binary->count--) {
        elf_end(binary->files[binary->count]);
        close(binary->descriptors[binary->count]);
    }
    *binary = (struct binary){0};
}

Elf_Scn *binary_section(const struct binary *binary, const char *name, Elf **owner)
{
    for (size_t i = 0, names; i < binary->count; i++) {
        *owner = binary->files[i];
        if (elf_getshdrstrndx(*owner, &names) != 0)
            continue;
        for (Elf_Scn *section = NULL; (section = elf_nextscn(*owner, section));) {
            GElf_Shdr header;
            const char *found =
                gelf_getshdr(section, &header) ? elf_strptr(*owner, names, header.sh_name) : NULL;
            if (found && header.sh_type != SHT_NOBITS && strcmp(found, name) == 0)
                return section;
        }
    }
    return NULL;
}

Elf_Scn *binary_debug_section(const struct binary *binary, Elf **owner)
{
    Elf_Scn *section = binary_section(binary, ".debug_info", owner);
    return section ? section : binary_section(binary, ".zdebug_info", owner);
}

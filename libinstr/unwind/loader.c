#include "unwind/loader.h"

#include "unwind/maps.h"
#include "unwind/memory.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#define MAX_PERMANENT 256
#define MAX_LIBRARIES 8192
#define MAX_SEGMENTS 64
#define MAX_NOTES 16

/* Code is never mapped outside these, where small integers and most doubles lie. */
#define LOWEST_ADDRESS 0x10000
#define HIGHEST_ADDRESS (UINT64_C(1) << 56)

/* glibc's struct dl_find_object, so that a build on an older system uses it on a newer one. */
struct found_object {
    unsigned long long flags;
    void *map_start, *map_end;
    struct link_map *link_map;
    unsigned long long rest[16];
};

static int (*find_object)(void *address, struct found_object *result);
static struct link_map *first_library;
static uintptr_t permanent_biases[MAX_PERMANENT];
static size_t permanent_count;

static struct instr_span anywhere(void)
{
    return (struct instr_span){.high = UINTPTR_MAX};
}

static void read_build_id(struct instr_image *image, const ElfW(Phdr) * segment)
{
    struct instr_span memory = anywhere();
    uintptr_t start = image->bias + segment->p_vaddr, padding = segment->p_align == 8 ? 7 : 3;
    struct instr_cursor notes = {&memory, start, start + segment->p_memsz, false};
    for (int i = 0; i < MAX_NOTES && instr_cursor_has_more(&notes); i++) {
        uint64_t name_size = instr_cursor_unsigned(&notes, 4);
        uint64_t size = instr_cursor_unsigned(&notes, 4);
        uint64_t type = instr_cursor_unsigned(&notes, 4);
        uintptr_t name = instr_cursor_take(&notes, name_size).at;
        instr_cursor_take(&notes, -notes.at & padding);
        uintptr_t id = instr_cursor_take(&notes, size).at;
        char owner[sizeof ELF_NOTE_GNU];
        if (!notes.failed && type == NT_GNU_BUILD_ID && size <= INSTR_MAX_BUILD_ID &&
            instr_span_read(&memory, name, owner, sizeof owner) &&
            memcmp(owner, ELF_NOTE_GNU, sizeof owner) == 0 &&
            instr_span_read(&memory, id, image->build_id, size)) {
            image->build_id_address = id;
            image->build_id_size = size;
            return;
        }
        instr_cursor_take(&notes, -notes.at & padding);
    }
}

static void note_segment(struct instr_image *image, const ElfW(Phdr) * segment)
{
    uintptr_t low = image->bias + segment->p_vaddr, high = low + segment->p_memsz;
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
        image->code_low = image->code_high ? image->code_low : low;
        image->code_high = high;
    } else if (segment->p_type == PT_GNU_EH_FRAME) {
        image->frame_header = low;
    } else if (segment->p_type == PT_NOTE && !image->build_id_size) {
        read_build_id(image, segment);
    }
}

static void note_tables(struct instr_image *image, const ElfW(Phdr) * segment)
{
    uintptr_t low = image->bias + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && image->frame_header >= low &&
        image->frame_header - low < segment->p_filesz) {
        image->tables_low = low;
        image->tables_high = low + segment->p_filesz;
    }
}

static bool describe(struct instr_image *image, uintptr_t bias, uintptr_t headers, size_t count)
{
    *image = (struct instr_image){.bias = bias, .program_headers = headers};
    struct instr_span memory = anywhere();
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < count && i < MAX_SEGMENTS; i++) {
            ElfW(Phdr) segment;
            if (!instr_span_read(&memory, headers + i * sizeof segment, &segment, sizeof segment))
                return false;
            (pass == 0 ? note_segment : note_tables)(image, &segment);
        }
    return image->code_low < image->code_high;
}

/* Copies what fits into `to`, and returns a hash of the whole. */
static uintptr_t read_name(uintptr_t name, char *to, size_t size)
{
    struct instr_span memory = anywhere();
    uintptr_t hash = 0;
    size_t length = 0;
    for (char letter;
         length < PATH_MAX && instr_span_read(&memory, name + length, &letter, 1) && letter != '\0';
         length++) {
        hash = (hash ^ (uint8_t)letter) * 16777619;
        if (length < size)
            to[length] = letter;
    }
    if (size)
        to[length < size ? length : size - 1] = '\0';
    return hash;
}

/* Libraries are linked at address 0, so the nearest bias below an address is the only candidate. */
static bool search_list(uintptr_t address, struct link_map *nearest)
{
    *nearest = (struct link_map){0};
    struct link_map library = {.l_next = first_library};
    for (int i = 0; i < MAX_LIBRARIES && library.l_next; i++) {
        if (!instr_peek(&library, (uintptr_t)library.l_next, sizeof library))
            break;
        if (library.l_addr <= address && library.l_addr > nearest->l_addr)
            *nearest = library;
    }
    return nearest->l_addr != 0;
}

/* Returns the address of the library's ELF header, or 0. The list also has libraries that are
 * still being relocated, which _dl_find_object has not. */
static uintptr_t locate(uintptr_t address, bool thorough, struct link_map *library)
{
    struct found_object found;
    if (find_object && find_object((void *)address, &found) == 0 &&
        instr_peek(library, (uintptr_t)found.link_map, sizeof *library))
        return (uintptr_t)found.map_start;
    return thorough && search_list(address, library) ? library->l_addr : 0;
}

bool instr_loader_may_have(uintptr_t address)
{
    struct found_object found;
    return address >= LOWEST_ADDRESS && address <= HIGHEST_ADDRESS &&
           (!find_object || find_object((void *)address, &found) == 0);
}

bool instr_loader_find(uintptr_t address, bool thorough, struct instr_image *image, uintptr_t *name)
{
    struct link_map library;
    ElfW(Ehdr) header;
    uintptr_t start = locate(address, thorough, &library);
    if (!start || !instr_peek(&header, start, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        !describe(image, library.l_addr, start + header.e_phoff, header.e_phnum))
        return false;
    *name = (uintptr_t)library.l_name;
    image->name_hash = read_name(*name, NULL, 0);
    return address >= image->code_low && address < image->code_high;
}

bool instr_loader_still_has(const struct instr_image *image)
{
    struct instr_image now;
    if (image->build_id_size)
        return instr_peek(now.build_id, image->build_id_address, image->build_id_size) &&
               memcmp(now.build_id, image->build_id, image->build_id_size) == 0;
    uintptr_t name;
    return instr_loader_find(image->code_low, true, &now, &name) &&
           memcmp(&now, image, sizeof now) == 0;
}

bool instr_loader_is_permanent(const struct instr_image *image)
{
    for (size_t i = 0; i < permanent_count; i++)
        if (permanent_biases[i] == image->bias)
            return true;
    return false;
}

void instr_loader_path(const struct instr_image *image, uintptr_t name, char *path, size_t size)
{
    read_name(name, path, size);
    /* A relative name dates from a directory that the program may have left. */
    if (path[0] != '/' && !instr_maps_path(image->program_headers, path, size))
        read_name(name ? name : (uintptr_t)getauxval(AT_EXECFN), path, size);
}

/* dlopen appends to the list, so all that precedes the loader's own entry came with the program. */
static int note_startup_library(struct dl_phdr_info *info, size_t size, void *program)
{
    (void)size;
    if (permanent_count == 0)
        describe(program, info->dlpi_addr, (uintptr_t)info->dlpi_phdr, info->dlpi_phnum);
    permanent_biases[permanent_count++] = info->dlpi_addr;
    uintptr_t loader = getauxval(AT_BASE);
    return !loader || info->dlpi_addr == loader || permanent_count == MAX_PERMANENT;
}

bool instr_loader_start(struct instr_image *program)
{
    *program = (struct instr_image){0};
    dl_iterate_phdr(note_startup_library, program);
    find_object = dlsym(RTLD_DEFAULT, "_dl_find_object");
    void *self = dlopen(NULL, RTLD_LAZY);
    if (self) {
        dlinfo(self, RTLD_DI_LINKMAP, &first_library);
        dlclose(self);
    }
    dlerror(); /* the program must not find our failures there */
    return program->code_low < program->code_high;
}

void instr_loader_forget_find_object(void)
{
    find_object = NULL;
}

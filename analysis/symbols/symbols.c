#include "symbols/symbols.h"

#include "store/memory.h"
#include "store/strings.h"
#include "symbols/binary.h"
#include "symbols/debug_info.h"
#include "symbols/names.h"
#include "symbols/ranges.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct symbols {
    struct binary binary;
    debug_info *debug;
    struct ranges named;   /* an item's low half indexes `names`; its high half ranks aliases */
    struct ranges unwound; /* the functions that the unwind tables know, stripped or not */
    const char **names;
    size_t name_count, name_capacity;
};

static int32_t word_at(const Elf_Data *data, uint64_t offset)
{
    int32_t word = 0;
    if (data->d_buf && offset <= data->d_size && data->d_size - offset >= sizeof word)
        memcpy(&word, (const char *)data->d_buf + offset, sizeof word);
    return word;
}

static Elf_Data *section_data(const symbols *self, const char *name, GElf_Shdr *header, Elf **owner)
{
    Elf_Scn *section = binary_section(&self->binary, name, owner);
    return section && gelf_getshdr(section, header) ? elf_getdata(section, NULL) : NULL;
}

/* Reads the one encoding that linkers write; an entry whose start then disagrees is left out. */
static void index_unwind_table(symbols *self)
{
    enum { TABLE_START = 12, ENTRY_SIZE = 8, FDE_START = 8, FDE_LENGTH = 12 };
    GElf_Shdr index_header, frame_header;
    Elf *owner;
    const Elf_Data *index = section_data(self, ".eh_frame_hdr", &index_header, &owner);
    const Elf_Data *frames = section_data(self, ".eh_frame", &frame_header, &owner);
    for (size_t at = TABLE_START; index && frames && at < index->d_size; at += ENTRY_SIZE) {
        uint64_t start = index_header.sh_addr + word_at(index, at);
        uint64_t entry = index_header.sh_addr + word_at(index, at + 4);
        uint64_t offset = entry - frame_header.sh_addr;
        if (entry + FDE_START + word_at(frames, offset + FDE_START) == start)
            ranges_add(&self->unwound, start,
                       start + (uint32_t)word_at(frames, offset + FDE_LENGTH), 0);
    }
    ranges_sort(&self->unwound);
}

/* Among aliases, prefer what a programmer would call: "malloc" to "__libc_malloc". */
static uint64_t preference(const GElf_Sym *symbol, const char *name)
{
    size_t length = strnlen(name, 0xffff);
    return (uint64_t)(*name != '_' || name[1] == 'Z') << 17 |
           (uint64_t)(GELF_ST_BIND(symbol->st_info) != STB_LOCAL) << 16 | (0xffff - length);
}

static void add_symbol(symbols *self, const GElf_Sym *symbol, const char *name)
{
    uint64_t end = symbol->st_value + symbol->st_size;
    /* Assembly often gives no size. Only its own unwind entry can say where it ends. */
    const struct range *unwound = symbol->st_size ? NULL : ranges_find(&self->unwound, end);
    if (unwound && unwound->low == symbol->st_value)
        end = unwound->high;
    ranges_add(&self->named, symbol->st_value, end,
               preference(symbol, name) << 32 | self->name_count);
    self->names =
        memory_reserve(self->names, &self->name_capacity, self->name_count + 1, sizeof name);
    self->names[self->name_count++] = name;
}

static void index_symbols(symbols *self, const char *section)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf *owner;
    Elf_Data *data = section_data(self, section, &header, &owner);
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(owner, header.sh_link, symbol.st_name);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF && name &&
            *name)
            add_symbol(self, &symbol, name);
    }
}

/* Where the bytes lead, if they are a direct jump. */
static uint64_t jump_target(const Elf_Data *text, uint64_t offset, uint64_t address, int machine)
{
    uint32_t word = (uint32_t)word_at(text, offset);
    if (machine == EM_X86_64 && (word & 0xff) == 0xe9)
        return address + 5 + word_at(text, offset + 1);
    if (machine == EM_AARCH64 && address % 4 == 0 && word >> 26 == 5)
        return address + (int32_t)(word << 6) / 16;
    return 0;
}

/* libgomp's locks, like its barriers, end in a jump to a private function. Without its name, a
 * stripped library's two kinds of waiting look alike. */
static void name_libgomp_lock(symbols *self)
{
    const struct range *entry = self->named.all, *end = entry + self->named.count;
    while (entry < end && strcmp(self->names[(uint32_t)entry->item], "GOMP_critical_start") != 0)
        entry++;
    GElf_Shdr header;
    GElf_Ehdr file;
    Elf *owner;
    const Elf_Data *text = entry < end ? section_data(self, ".text", &header, &owner) : NULL;
    if (!text || !gelf_getehdr(owner, &file))
        return;
    for (uint64_t at = entry->low; at < entry->high && at - header.sh_addr < text->d_size; at++) {
        uint64_t target = jump_target(text, at - header.sh_addr, at, file.e_machine);
        const struct range *function = ranges_find(&self->unwound, target);
        if (function && function->low == target && !ranges_find(&self->named, target)) {
            add_symbol(self, &(GElf_Sym){.st_value = target}, "gomp_mutex_lock_slow");
            ranges_sort(&self->named);
            return;
        }
    }
}

symbols *symbols_open(const struct symbols_query *query, const char **problem)
{
    struct binary binary;
    *problem = binary_find(query, &binary);
    if (*problem)
        return NULL;
    symbols *self = memory_array(1, sizeof *self);
    self->binary = binary;
    index_unwind_table(self);
    index_symbols(self, ".symtab");
    index_symbols(self, ".dynsym");
    ranges_sort(&self->named);
    if (strstr(query->path, "libgomp"))
        name_libgomp_lock(self);
    Elf *owner;
    if (binary_section(&binary, ".debug_info", &owner) ||
        binary_section(&binary, ".zdebug_info", &owner))
        self->debug = debug_info_open(owner);
    return self;
}

void symbols_close(symbols *self)
{
    if (!self)
        return;
    debug_info_close(self->debug);
    binary_clear(&self->binary);
    ranges_clear(&self->named);
    ranges_clear(&self->unwound);
    free(self->names);
    free(self);
}

int64_t symbols_built_unix_ns(const symbols *self)
{
    return self->binary.built_unix_ns;
}

size_t symbols_resolve(symbols *self, uint64_t address,
                       struct symbol_frame frames[SYMBOLS_MAX_FRAMES])
{
    const struct range *unwound = ranges_find(&self->unwound, address);
    for (size_t i = 0; i < SYMBOLS_MAX_FRAMES; i++)
        frames[i] =
            (struct symbol_frame){"", "", "", "", .entry = unwound ? unwound->low : address};
    size_t count = self->debug ? debug_info_resolve(self->debug, address, frames) : 0;
    struct symbol_frame *real = &frames[count ? count - 1 : 0];
    const struct range *named = ranges_find(&self->named, address);
    const char *symbol = named ? self->names[(uint32_t)named->item] : "";
    if (!*real->name)
        real->name = symbol_readable_name(symbol);
    const char *suffix = symbol_outlined_suffix(symbol);
    real->is_outlined |= suffix != NULL;
    if (!*real->symbol)
        real->symbol =
            string_text(string_id_of(symbol, suffix ? (size_t)(suffix - symbol) : SIZE_MAX));
    return count ? count : 1;
}

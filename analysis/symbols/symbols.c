#include "symbols/symbols.h"

#include "store/keyset.h"
#include "store/memory.h"
#include "store/strings.h"
#include "symbols/binary.h"
#include "symbols/debug_info.h"
#include "symbols/names.h"
#include "symbols/ranges.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* An object file, as a symbol table lists it before its local symbols. */
struct object {
    const char *source;
    int number; /* from 1; 0 for a global symbol */
};

struct name {
    const char *text;
    struct object object;
};

struct local {
    int object;    /* the one that has the name, or SEVERAL */
    bool is_plain; /* it also occurs without a suffix, so is not only a global function's clone */
};

struct symbols {
    struct binary binary;
    debug_info *debug;
    struct ranges named;   /* an item's low half indexes `names`; its high half ranks aliases */
    struct ranges unwound; /* the functions that the unwind tables know, stripped or not */
    struct name *names;
    size_t name_count;
    struct keyset local_names; /* without suffixes; they index `locals` */
    struct local *locals;
    size_t local_count;
};

enum { SEVERAL = -1 };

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

static size_t local_number(symbols *self, const char *name)
{
    return keyset_add(&self->local_names, (int64_t[]){string_id_of(name, strcspn(name, "."))});
}

/* Notes which names several functions have. A table's local symbols come first. */
static void note_name(symbols *self, const char *name, int object)
{
    if (!object) {
        bool may_clash = self->local_count && strncmp(name, "_Z", 2) != 0;
        ptrdiff_t number =
            may_clash ? keyset_find(&self->local_names, (int64_t[]){string_id(name)}) : -1;
        if (number >= 0 && self->locals[number].is_plain)
            self->locals[number].object = SEVERAL;
        return;
    }
    size_t number = local_number(self, name);
    if (number == self->local_count)
        APPEND(self->locals, self->local_count)->object = object;
    self->locals[number].is_plain |= !strchr(name, '.');
    if (self->locals[number].object != object)
        self->locals[number].object = SEVERAL;
}

static void add_symbol(symbols *self, const GElf_Sym *symbol, const char *name,
                       struct object object)
{
    uint64_t end = symbol->st_value + symbol->st_size;
    /* Assembly often gives no size. Only its own unwind entry can say where it ends. */
    const struct range *unwound = symbol->st_size ? NULL : ranges_find(&self->unwound, end);
    if (unwound && unwound->low == symbol->st_value)
        end = unwound->high;
    ranges_add(&self->named, symbol->st_value, end,
               preference(symbol, name) << 32 | self->name_count);
    *APPEND(self->names, self->name_count) = (struct name){name, object};
    note_name(self, name, object.number);
}

static void index_symbols(symbols *self, const char *section)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf *owner;
    Elf_Data *data = section_data(self, section, &header, &owner);
    struct object object = {0};
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(owner, header.sh_link, symbol.st_name);
        if (GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
            object = (struct object){0};
        else if (type == STT_FILE)
            object = (struct object){name, i};
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF && name &&
            *name)
            add_symbol(self, &symbol, name, object);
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
    while (entry < end &&
           strcmp(self->names[(uint32_t)entry->item].text, "GOMP_critical_start") != 0)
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
            add_symbol(self, &(GElf_Sym){.st_value = target}, "gomp_mutex_lock_slow",
                       (struct object){0});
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
    self->local_names.width = 1;
    index_unwind_table(self);
    index_symbols(self, ".symtab");
    index_symbols(self, ".dynsym");
    ranges_sort(&self->named);
    if (strstr(query->path, "libgomp"))
        name_libgomp_lock(self);
    Elf *owner;
    if (binary_debug_section(&binary, &owner))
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
    keyset_clear(&self->local_names);
    free(self->locals);
    free(self->names);
    free(self);
}

bool symbols_are_stripped(const symbols *self)
{
    Elf *owner;
    return !self->debug && !binary_section(&self->binary, ".symtab", &owner);
}

const char *symbols_real_path(const symbols *self)
{
    return self->binary.real_path;
}

int64_t symbols_built_unix_ns(const symbols *self)
{
    return self->binary.built_unix_ns;
}

/* Some linkers list hidden functions after an object that is not theirs, so the object is used only
 * where the name needs it. */
static void name_by_symbol(symbols *self, const struct name *name, struct symbol_frame *frame)
{
    frame->name = symbol_readable_name(name->text);
    if (!name->object.number || self->locals[local_number(self, name->text)].object != SEVERAL)
        return;
    frame->is_private = true;
    frame->object = name->object.number;
    frame->definition_file = string_keep(name->object.source);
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
    const struct name *name = named ? &self->names[(uint32_t)named->item] : NULL;
    if (name && !*real->name)
        name_by_symbol(self, name, real);
    const char *symbol = name ? name->text : "";
    const char *suffix = symbol_outlined_suffix(symbol);
    real->is_outlined |= suffix != NULL;
    if (!*real->symbol)
        real->symbol =
            string_text(string_id_of(symbol, suffix ? (size_t)(suffix - symbol) : SIZE_MAX));
    return count ? count : 1;
}

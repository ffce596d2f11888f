/* Any bytes as a journal. Checksums are mended first, or no mutation would get past them. */
#include "journal/format.h"
#include "journal/reader.h"

#include <stdlib.h>
#include <string.h>

static void mend_checksums(uint8_t *bytes, size_t size)
{
    for (size_t at = INSTR_JOURNAL_HEADER_SIZE; at + INSTR_FRAME_HEADER_SIZE < size;) {
        size_t body = instr_load_u32(bytes + at), start = at + INSTR_FRAME_HEADER_SIZE;
        if (body > size - start)
            return;
        instr_store_u32(bytes + at + 4, instr_crc32(bytes + start, body));
        at = start + body;
    }
}

static void check_strings(const struct instr_journal *journal,
                          const struct instr_journal_table *table)
{
    for (size_t i = 0; i < table->row_count * table->column_count; i++)
        if (table->columns[i % table->column_count].type == INSTR_STRING &&
            (uint64_t)table->cells[i] >= journal->string_count)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = malloc(size + 1);
    memcpy(bytes, data, size);
    mend_checksums(bytes, size);
    struct instr_journal *journal;
    if (instr_journal_parse(bytes, size, &journal) == 0) {
        for (size_t i = 0; i < journal->table_count; i++)
            check_strings(journal, &journal->tables[i]);
        instr_journal_destroy(journal);
    }
    free(bytes);
    return 0;
}

/* Any bytes as a journal. */
#include "checksums.h"
#include "journal/reader.h"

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
    uint8_t *bytes = with_mended_checksums(data, size);
    struct instr_journal *journal;
    if (instr_journal_parse(bytes, size, &journal) == 0) {
        for (size_t i = 0; i < journal->table_count; i++)
            check_strings(journal, &journal->tables[i]);
        instr_journal_destroy(journal);
    }
    free(bytes);
    return 0;
}

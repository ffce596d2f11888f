#ifndef INSTR_TESTS_SESSION_UNIT_H
#define INSTR_TESTS_SESSION_UNIT_H

#include "journal/reader.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *at)
{
    (void)entry, (void)kind, (void)at;
    return remove(path);
}

static inline int remove_folder(const char *path)
{
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline const struct instr_journal_table *find_table(const struct instr_journal *journal,
                                                           const char *plugin, const char *name)
{
    for (size_t i = 0; i < journal->table_count; i++)
        if (!strcmp(journal->tables[i].plugin, plugin) && !strcmp(journal->tables[i].name, name))
            return &journal->tables[i];
    return NULL;
}

#endif

/* Declared tables. rows.h has the keyed ones' contents, and logs.h the logs'. */
#ifndef INSTR_SESSION_TABLE_H
#define INSTR_SESSION_TABLE_H

#include "session/state.h"

enum { INSTR_LEVELS = 64 };

/* What each thread's share of a table starts with. */
struct instr_table_part {
    struct instr_table_part *next;
    int thread;
};

struct instr_table {
    int id;
    const char *plugin;
    instr_table_spec spec; /* owns its columns and strings */
    uint32_t key_count;
    bool outside_budget;
    struct instr_table_part *parts; /* only grows, at its head */
    pthread_mutex_t shared_lock;    /* for a table that is not per thread */
    void *shared_part;
    int64_t lost;
    int kept_level;
    int64_t journalled[INSTR_LEVELS];     /* a log's rows by level; the flusher's own */
    int64_t spare_row[INSTR_MAX_COLUMNS]; /* takes writes when there is no memory at all */
};

/* Only while the measurement starts. NULL on failure, with instr_last_error set. */
instr_table *instr_table_declare(const char *plugin, const instr_table_spec *spec);

/* Drops the latest declarations, those of a plugin that failed, down to `count`. */
void instr_tables_truncate(int count);

int instr_table_count(void);
instr_table *instr_table_at(int id);

static inline bool instr_table_is_log(const instr_table *table)
{
    return table->spec.flags & INSTR_LOG_TABLE;
}

static inline void instr_table_lose(instr_table *table, int64_t count)
{
    __atomic_add_fetch(&table->lost, count, __ATOMIC_RELAXED);
}

/* The thread's part, made of `size` zeroed bytes and given to `prepare` if it is new. NULL when
 * out of memory, or when a per-thread table gets no thread. Safe in a signal handler. */
void *instr_table_part(instr_table *table, const instr_thread *thread, size_t size,
                       void (*prepare)(const instr_table *table, void *part));

/* Both do nothing for a per-thread table. */
void instr_table_lock(instr_table *table);
void instr_table_unlock(instr_table *table);

#endif

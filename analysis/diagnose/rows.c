#include "diagnose/rows.h"

#include <math.h>

enum { FUNCTION, SITE, ROLE, MEMBERS, SIZE, FIRST_OWN };
enum { THREAD = FIRST_OWN, CALLS, TIME, FASTEST };
enum { CHANNEL = FIRST_OWN, NUMBER, BEFORE, WORK, DURATION, SAMPLED, SCALE, FLOOR, LEVEL };

static struct reader read_columns(const struct table *table, const char *const *own_names)
{
    static const char *const class_names[] = {"function", "site", "role", "members", "size"};
    struct reader reader = {.table = table};
    for (int i = 0; i < FIRST_OWN; i++)
        reader.columns[i] = table_column(table, class_names[i]);
    for (int i = 0; own_names[i]; i++)
        reader.columns[FIRST_OWN + i] = table_column(table, own_names[i]);
    for (int role = 0; role < ROLE_COUNT; role++)
        reader.roles[role] = string_id(role_name(role));
    return reader;
}

/* Of the row that next_class last stopped at. */
static int64_t cell(const struct reader *reader, int column)
{
    return table_cell(reader->table, reader->row - 1, reader->columns[column]);
}

struct reader read_classes(const struct table *table)
{
    return read_columns(table, (const char *[]){NULL});
}

bool next_class(struct reader *reader, union call_class *class)
{
    while (reader->row++ < table_rows(reader->table)) {
        for (int i = 0; i < CLASS_KEY_CELLS; i++)
            class->key[i] = cell(reader, i);
        int role = 0;
        while (role < ROLE_COUNT && reader->roles[role] != class->role)
            role++;
        class->role = role;
        if (role != ROLE_COUNT && class->members >= 0 && class->size >= 0)
            return true;
    }
    return false;
}

struct reader read_totals(const struct table *table)
{
    return read_columns(table, (const char *[]){"thread", "calls", "time", "fastest", NULL});
}

bool next_totals(struct reader *reader, struct call_totals *totals)
{
    while (next_class(reader, &totals->class)) {
        totals->thread = cell(reader, THREAD);
        totals->calls = cell(reader, CALLS);
        totals->time = cell(reader, TIME);
        totals->fastest = cell(reader, FASTEST);
        if (totals->calls > 0 && totals->time >= 0 && totals->fastest >= 0)
            return true;
    }
    return false;
}

struct reader read_parts(const struct table *table)
{
    return read_columns(table, (const char *[]){"channel", "number", "before", "work", "duration",
                                                "sampled", "scale", "floor", "level", NULL});
}

bool next_part(struct reader *reader, struct part *part)
{
    while (next_class(reader, &part->class)) {
        part->instance[0] = cell(reader, CHANNEL);
        part->instance[1] = cell(reader, NUMBER);
        part->before = cell(reader, BEFORE);
        part->work = cell(reader, WORK);
        part->duration = cell(reader, DURATION);
        part->sampled = cell(reader, SAMPLED);
        part->level = cell(reader, LEVEL);
        double floor = fmax((double)cell(reader, FLOOR), reader->table->kept_level);
        part->rarity = (int)fmin(fmax(floor - (double)cell(reader, SCALE), 0), 63);
        if (part->before >= 0 && part->work >= 0 && part->duration >= 0)
            return true;
    }
    return false;
}

bool channel_ends(int64_t channel, int ranks, int *sender, int *receiver)
{
    if (channel >= 0 || channel < -(int64_t)ranks * ranks)
        return false;
    *sender = (int)((-1 - channel) / ranks);
    *receiver = (int)((-1 - channel) % ranks);
    return true;
}

#include "merge/reducer.h"

#include "store/keyset.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

/* A day's cycles on 100,000 ranks do not fit 64 bits. */
struct moments {
    __int128 sum;
    unsigned __int128 squares;
    int64_t min, max;
    int32_t min_rank, max_rank, count;
};

struct presence {
    size_t ranks;     /* that have the row */
    size_t first_gap; /* the turn of the first that does not */
    size_t visit;     /* the last turn that had it, plus 1 */
    size_t folded;    /* its row among that rank's */
};

struct reducer {
    struct table *totals; /* a row for each key */
    struct table *folded; /* one rank's rows, its threads merged */
    int *sources;         /* each column's place in the rows given */
    bool *is_patchy;      /* for each column: some rank had rows, and measured it in none */
    struct keyset keys;
    struct presence *presence;
    struct moments *moments; /* for each row, one a value */
    size_t presence_capacity, moment_capacity, value_count;
    size_t *touched, touched_capacity; /* the row of `totals` for each of `folded` */
    size_t first_turn;
    int64_t *ranks; /* whose turn each was */
    size_t rank_count, rank_capacity;
};

static void take_column(reducer *self, const struct table *schema, int column)
{
    if (column >= 0)
        self->sources[table_add_column(self->totals, &schema->columns[column])] = column;
}

reducer *reducer_create(const struct table *schema, const char *const *keys, size_t first_turn)
{
    reducer *self = memory_array(1, sizeof *self);
    size_t key_count = table_key_count(schema), most = schema->column_count;
    for (size_t i = 0; keys && keys[i]; i++)
        most++;
    self->first_turn = first_turn;
    self->sources = memory_array(most, sizeof *self->sources);
    self->is_patchy = memory_array(most, sizeof *self->is_patchy);
    self->totals = table_create_like(schema);
    self->totals->column_count = 0;
    for (size_t i = 0; keys && keys[i]; i++)
        take_column(self, schema, table_column(schema, keys[i]));
    for (size_t i = 0; !keys && i < key_count; i++)
        if (strcmp(schema->columns[i].name, "rank") != 0 &&
            strcmp(schema->columns[i].name, "thread") != 0)
            take_column(self, schema, (int)i);
    self->keys.width = self->totals->column_count;
    for (size_t i = key_count; i < schema->column_count; i++)
        take_column(self, schema, (int)i);
    for (size_t i = 0; i < self->totals->column_count; i++) {
        instr_column *column = &self->totals->columns[i];
        int rule = column->merge == INSTR_KEY ? INSTR_LAST : column_rule(column);
        column->merge = i < self->keys.width ? INSTR_KEY : rule;
    }
    self->value_count = self->totals->column_count - self->keys.width;
    self->folded = table_create_like(self->totals);
    return self;
}

void reducer_destroy(reducer *self)
{
    if (!self)
        return;
    table_destroy(self->totals);
    table_destroy(self->folded);
    keyset_clear(&self->keys);
    free(self->sources);
    free(self->is_patchy);
    free(self->presence);
    free(self->moments);
    free(self->touched);
    free(self->ranks);
    free(self);
}

static size_t row_for(reducer *self, const int64_t *key)
{
    size_t row = keyset_add(&self->keys, key);
    if (row < self->totals->row_count)
        return row;
    int64_t *cells = table_add_rows(self->totals, 1);
    for (size_t i = 0; i < self->totals->column_count; i++)
        cells[i] = i < self->keys.width ? key[i] : INSTR_NOT_MEASURED;
    self->presence =
        memory_reserve(self->presence, &self->presence_capacity, row + 1, sizeof *self->presence);
    self->presence[row] = (struct presence){.first_gap = self->first_turn};
    size_t size = self->value_count * sizeof *self->moments;
    self->moments = memory_reserve(self->moments, &self->moment_capacity, row + 1, size);
    memset(self->moments + row * self->value_count, 0, size);
    return row;
}

/* `later` is of higher ranks, so it loses ties. */
static inline void merge_moments(struct moments *into, const struct moments *later)
{
    if (!later->count)
        return;
    if (!into->count || later->min < into->min) {
        into->min = later->min;
        into->min_rank = later->min_rank;
    }
    if (!into->count || later->max > into->max) {
        into->max = later->max;
        into->max_rank = later->max_rank;
    }
    into->count += later->count;
    into->sum += later->sum;
    into->squares += later->squares;
}

static void fold_rank(reducer *self, const struct table *rows, size_t turn)
{
    struct table *folded = self->folded;
    folded->row_count = 0;
    table_add_rows(folded, rows->row_count);
    self->touched = memory_reserve(self->touched, &self->touched_capacity, rows->row_count,
                                   sizeof *self->touched);
    keyset_prefetch(&self->keys, rows->row_count);
    memory_prefetch(self->presence, self->keys.count * sizeof *self->presence, rows->row_count);
    size_t count = 0;
    for (size_t row = 0; row < rows->row_count; row++) {
        int64_t *cells = table_row(folded, count);
        const int64_t *given = table_row(rows, row);
        for (size_t i = 0; i < folded->column_count; i++)
            cells[i] = given[self->sources[i]];
        size_t total = row_for(self, cells);
        struct presence *presence = &self->presence[total];
        if (presence->visit == turn + 1) {
            table_merge_row(folded, presence->folded, cells, self->keys.width);
            continue;
        }
        presence->visit = turn + 1;
        presence->ranks++;
        presence->first_gap += presence->first_gap == turn;
        presence->folded = count;
        self->touched[count++] = total;
    }
    folded->row_count = count;
}

static void add_turn(reducer *self, int64_t rank)
{
    self->ranks =
        memory_reserve(self->ranks, &self->rank_capacity, self->rank_count + 1, sizeof rank);
    self->ranks[self->rank_count++] = rank;
}

/* A rank's rows come in any order, and reading the rank has emptied the cache. */
enum { ROWS_AHEAD = 6 };

static void prefetch_row(const reducer *self, size_t row)
{
    __builtin_prefetch(table_row(self->totals, row) + self->keys.width);
    for (size_t i = 0; i < self->value_count; i++)
        __builtin_prefetch(&self->moments[row * self->value_count + i].count);
    __builtin_prefetch(&self->moments[row * self->value_count]);
}

void reducer_add(reducer *self, const struct table *rows, int64_t rank)
{
    fold_rank(self, rows, self->first_turn + self->rank_count);
    add_turn(self, rank);
    const struct table *folded = self->folded;
    for (size_t row = 0; row < folded->row_count; row++) {
        if (row + ROWS_AHEAD < folded->row_count)
            prefetch_row(self, self->touched[row + ROWS_AHEAD]);
        const int64_t *cells = table_row(folded, row);
        table_merge_row(self->totals, self->touched[row], cells, self->keys.width);
        struct moments *moments = self->moments + self->touched[row] * self->value_count;
        for (size_t i = 0; i < self->value_count; i++) {
            int64_t value = cells[self->keys.width + i];
            if (value != INSTR_NOT_MEASURED)
                merge_moments(&moments[i], &(struct moments){value, (__int128)value * value, value,
                                                             value, rank, rank, 1});
        }
    }
    for (size_t i = self->keys.width; i < folded->column_count; i++) {
        size_t row = 0;
        while (row < folded->row_count && table_row(folded, row)[i] == INSTR_NOT_MEASURED)
            row++;
        self->is_patchy[i] |= row && row == folded->row_count;
    }
}

void reducer_pack(const reducer *self, struct packet *packet)
{
    packet_put_table(packet, self->totals);
    for (size_t row = 0; row < self->totals->row_count; row++) {
        packet_put(packet, (int64_t)self->presence[row].ranks);
        packet_put(packet, (int64_t)self->presence[row].first_gap);
        packet_put_bytes(packet, self->moments + row * self->value_count,
                         self->value_count * sizeof *self->moments);
    }
    for (size_t i = 0; i < self->totals->column_count; i++)
        packet_put(packet, self->is_patchy[i]);
    packet_put(packet, (int64_t)self->rank_count);
    for (size_t i = 0; i < self->rank_count; i++)
        packet_put(packet, self->ranks[i]);
}

void reducer_absorb(reducer *self, struct packet *packet)
{
    struct table *totals = packet_get_table(packet);
    size_t next_turn = self->first_turn + self->rank_count;
    for (size_t from = 0; from < totals->row_count; from++) {
        size_t row = row_for(self, table_row(totals, from)), size;
        table_merge_row(self->totals, row, table_row(totals, from), self->keys.width);
        self->presence[row].ranks += packet_get(packet);
        size_t first_gap = packet_get(packet);
        if (self->presence[row].first_gap == next_turn)
            self->presence[row].first_gap = first_gap;
        const char *bytes = packet_get_bytes(packet, &size);
        struct moments later;
        for (size_t i = 0; i < size / sizeof later; i++)
            merge_moments(&self->moments[row * self->value_count + i],
                          memcpy(&later, bytes + i * sizeof later, sizeof later));
    }
    for (size_t i = 0; i < self->totals->column_count; i++)
        self->is_patchy[i] |= packet_get(packet) != 0;
    for (int64_t count = packet_get(packet); count > 0; count--)
        add_turn(self, packet_get(packet));
    table_destroy(totals);
}

static void count_absent_as_zero(const reducer *self, size_t row, struct moments *moments)
{
    const struct presence *presence = &self->presence[row];
    if (presence->ranks == self->rank_count)
        return;
    int32_t rank = (int32_t)self->ranks[presence->first_gap];
    if (moments->min > 0 || (moments->min == 0 && rank < moments->min_rank)) {
        moments->min = 0;
        moments->min_rank = rank;
    }
    if (moments->max < 0 || (moments->max == 0 && rank < moments->max_rank)) {
        moments->max = 0;
        moments->max_rank = rank;
    }
    moments->count += (int32_t)(self->rank_count - presence->ranks);
}

static struct spread spread_of(const reducer *self, size_t row, size_t column)
{
    const instr_column *about = &self->totals->columns[column];
    if (column < self->keys.width || !column_is_numeric(about))
        return SPREAD_OF_NOTHING;
    struct moments moments = self->moments[row * self->value_count + column - self->keys.width];
    if (!moments.count || (about->merge == INSTR_SUM && moments.max == CELL_TOO_LARGE))
        return SPREAD_OF_NOTHING;
    if (about->merge == INSTR_SUM && !self->is_patchy[column])
        count_absent_as_zero(self, row, &moments);

    /* About the minimum, so that large and nearly equal values do not cancel. */
    unsigned __int128 low = moments.min, count = moments.count;
    unsigned __int128 squares = moments.squares - 2 * low * moments.sum + count * low * low;
    double above = (double)(moments.sum - count * low) / moments.count;
    double variance = (double)squares / moments.count - above * above;
    bool fits = moments.sum > INT64_MIN && moments.sum < CELL_TOO_LARGE;
    return (struct spread){moments.count,
                           fits ? (int64_t)moments.sum : INSTR_NOT_MEASURED,
                           moments.min,
                           moments.max,
                           moments.min_rank,
                           moments.max_rank,
                           (double)moments.sum / moments.count,
                           variance > 0 ? sqrt(variance) : 0};
}

struct summary *reducer_finish(reducer *self)
{
    struct table *totals = self->totals;
    struct summary *summary = memory_array(1, sizeof *summary);
    summary->totals = totals;
    summary->spreads =
        memory_array(totals->row_count, totals->column_count * sizeof(struct spread));
    table_sort(totals, self->keys.width);
    for (size_t row = 0; row < totals->row_count; row++) {
        int64_t *cells = table_row(totals, row);
        size_t unsorted = keyset_find(&self->keys, cells);
        for (size_t i = 0; i < totals->column_count; i++) {
            struct spread spread = spread_of(self, unsorted, i);
            summary->spreads[row * totals->column_count + i] = spread;
            if (totals->columns[i].merge == INSTR_SUM)
                cells[i] = spread.sum; /* not measured, rather than wrapped around */
        }
    }
    self->totals = NULL;
    reducer_destroy(self);
    return summary;
}

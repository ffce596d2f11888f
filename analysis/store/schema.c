/* A table's columns and facts as an HDF5 type and two attributes. */
#include "store/memory.h"
#include "store/private.h"

#include <stdlib.h>
#include <string.h>

/* Far more than any plugin may declare, to leave room for uniting the columns of ranks. */
enum { MAX_COLUMNS = 1024, MAX_ATTRIBUTE_BYTES = 16 << 20 };

enum { PARSED_TYPES = 4093 };
enum { IN_DATASET, IN_TABLE_FACTS, IN_COLUMN_FACTS, PLACES };

static const char *const type_names[TABLE_REAL + 1] = {
    [INSTR_INTEGER] = "integer", [INSTR_DURATION] = "duration", [INSTR_TIMESTAMP] = "timestamp",
    [INSTR_STRING] = "string",   [INSTR_ADDRESS] = "address",   [INSTR_STACK] = "stack",
    [INSTR_RANK] = "rank",       [TABLE_REAL] = "real"};
static const char *const merge_names[] = {"key", "sum", "min", "max", "last"};
static const char *const scope_names[] = {"thread", "rank", "node"};

enum { NAME, TYPE, MERGE, FLAGS, UNIT, DESCRIPTION };
static const instr_column column_facts[] = {{"name", INSTR_STRING},  {"type", INSTR_STRING},
                                            {"merge", INSTR_STRING}, {"flags"},
                                            {"unit", INSTR_STRING},  {"description", INSTR_STRING}};

enum { ABOUT, SCOPE, IS_LOG, TABLE_VERSION, KEPT_LEVEL, LOST };
static const instr_column table_facts[] = {{"description", INSTR_STRING},
                                           {"scope", INSTR_STRING},
                                           {"is_log"},
                                           {"version"},
                                           {"kept_level"},
                                           {"lost"}};

#define COUNT(array) (sizeof(array) / sizeof *(array))

hid_t compound_text_type(size_t width)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, width);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

hid_t compound_create(const struct table *schema, const struct layout *layout)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, layout->row_size);
    for (size_t i = 0, offset = 0; i < schema->column_count; offset += layout->widths[i++]) {
        const instr_column *column = &schema->columns[i];
        hid_t number = column->type == TABLE_REAL ? H5T_IEEE_F64LE : H5T_STD_I64LE;
        hid_t member =
            column->type == INSTR_STRING ? compound_text_type(layout->widths[i]) : number;
        H5Tinsert(type, column->name, offset, member);
        if (member != number)
            H5Tclose(member);
    }
    return type;
}

/* The column type of a member, or -1. */
static int member_type(hid_t compound, unsigned index, size_t *width)
{
    hid_t member = H5Tget_member_type(compound, index);
    int type = -1;
    *width = H5Tget_size(member);
    if (H5Tequal(member, H5T_STD_I64LE) > 0)
        type = INSTR_INTEGER;
    else if (H5Tequal(member, H5T_IEEE_F64LE) > 0)
        type = TABLE_REAL;
    else if (H5Tget_class(member) == H5T_STRING && H5Tis_variable_str(member) == 0)
        type = *width && *width <= LAYOUT_MAX_STRING ? INSTR_STRING : -1;
    H5Tclose(member);
    return type;
}

/* The files of a run have few distinct types and descriptions, and HDF5 compares two types far
 * faster than it hands out their members. */
static struct parsed_type {
    hid_t type;
    size_t size, count; /* a size of 0 if there is none, or it is no table's */
    struct member {
        char *name;
        int type;
        size_t width;
    } * members;
    uint8_t *bytes; /* of the attribute of this type that was last read, and its rows; or NULL */
    struct table *rows;
} parsed_types[PARSED_TYPES];

static void parse_members(hid_t type, struct parsed_type *parsed)
{
    if (parsed->size)
        H5Tclose(parsed->type);
    while (parsed->count)
        H5free_memory(parsed->members[--parsed->count].name);
    free(parsed->members);
    free(parsed->bytes);
    table_destroy(parsed->rows);
    *parsed = (struct parsed_type){0};
    int count = H5Tget_class(type) == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    if (count < 1 || count > MAX_COLUMNS)
        return;
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        struct member *member = APPEND(parsed->members, parsed->count);
        member->type = member_type(type, i, &member->width);
        if (member->type < 0 || H5Tget_member_offset(type, i) != size)
            return;
        member->name = H5Tget_member_name(type, i);
        size += member->width;
    }
    if (size == H5Tget_size(type) && (parsed->type = H5Tcopy(type)) >= 0)
        parsed->size = size;
}

/* NULL for a type that is no table's. `place` says where it was met. */
static struct parsed_type *parse_type(hid_t type, const char *table, size_t place)
{
    size_t size = H5Tget_size(type), slot = ((size_t)string_id(table) * PLACES + place) * 31 + size;
    struct parsed_type *parsed = &parsed_types[slot % PARSED_TYPES];
    if (!size || parsed->size != size || H5Tequal(parsed->type, type) <= 0)
        parse_members(type, parsed);
    return parsed->size ? parsed : NULL;
}

static void add_members(const struct parsed_type *parsed, struct table *schema,
                        struct layout *layout)
{
    layout->row_size = parsed->size;
    layout->widths = memory_array(parsed->count, sizeof *layout->widths);
    for (size_t i = 0; i < parsed->count; i++) {
        table_add_column(schema, &(instr_column){parsed->members[i].name, parsed->members[i].type});
        layout->widths[i] = parsed->members[i].width;
    }
}

bool compound_parse(hid_t type, struct table *schema, struct layout *layout)
{
    const struct parsed_type *parsed = parse_type(type, schema->name, IN_DATASET);
    if (parsed)
        add_members(parsed, schema, layout);
    return parsed != NULL;
}

/* Stores a small table as an attribute, and destroys it. */
static bool write_attribute(hid_t object, struct table *table, bool is_scalar)
{
    struct layout layout = layout_of(table);
    uint8_t *bytes = layout_encode(&layout, table);
    hid_t type = compound_create(table, &layout);
    hid_t space =
        is_scalar ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &(hsize_t){table->row_count}, NULL);
    hid_t attribute = H5Acreate2(object, table->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(attribute, type, bytes) >= 0;
    written &= H5Aclose(attribute) >= 0;
    H5Sclose(space);
    H5Tclose(type);
    free(bytes);
    layout_clear(&layout);
    table_destroy(table);
    return written;
}

bool schema_write(hid_t object, const struct table *schema)
{
    bool is_log = schema->flags & INSTR_LOG_TABLE;
    struct table *facts = TABLE_CREATE("table", "", table_facts);
    table_append(facts,
                 (int64_t[]){string_id(schema->description), string_id(scope_names[schema->scope]),
                             is_log, schema->version, schema->kept_level, schema->lost});
    if (!write_attribute(object, facts, true))
        return false;

    struct table *columns = TABLE_CREATE("columns", "", column_facts);
    for (size_t i = 0; i < schema->column_count; i++) {
        const instr_column *column = &schema->columns[i];
        bool is_time = column->type == INSTR_DURATION || column->type == INSTR_TIMESTAMP;
        const char *merge = merge_names[column->merge <= INSTR_LAST ? column->merge : INSTR_LAST];
        table_append(columns,
                     (int64_t[]){string_id(column->name), string_id(type_names[column->type]),
                                 string_id(merge), column->flags,
                                 string_id(is_time && !*column->unit ? "ns" : column->unit),
                                 string_id(column->description)});
    }
    return write_attribute(object, columns, false);
}

/* Later releases may append members, so only the leading ones must be as expected. */
static bool starts_with(const struct table *table, const instr_column *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!table || i >= table->column_count || table->columns[i].type != expected[i].type)
            return false;
    return true;
}

/* Takes the bytes over. */
static void decode_attribute(struct parsed_type *parsed, uint8_t *bytes, size_t row_count)
{
    if (table_rows(parsed->rows) != row_count ||
        memcmp(parsed->bytes, bytes, row_count * parsed->size) != 0) {
        struct layout layout = {0};
        table_destroy(parsed->rows);
        parsed->rows = table_create("", "", NULL, 0);
        add_members(parsed, parsed->rows, &layout);
        layout_decode(&layout, bytes, row_count, parsed->rows);
        layout_clear(&layout);
    }
    free(parsed->bytes);
    parsed->bytes = bytes;
}

/* NULL, or rows that last until the next type is parsed. */
static const struct table *read_attribute(hid_t object, const char *table, size_t place,
                                          size_t row_count)
{
    hid_t attribute = H5Aopen(object, place == IN_TABLE_FACTS ? "table" : "columns", H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    struct parsed_type *parsed = H5Sget_simple_extent_npoints(space) == (hssize_t)row_count
                                     ? parse_type(type, table, place)
                                     : NULL;
    uint8_t *bytes = parsed && row_count && row_count * parsed->size <= MAX_ATTRIBUTE_BYTES
                         ? memory_array(row_count, parsed->size)
                         : NULL;
    bool is_read = bytes && H5Aread(attribute, type, bytes) >= 0;
    if (is_read)
        decode_attribute(parsed, bytes, row_count);
    else
        free(bytes);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return is_read ? parsed->rows : NULL;
}

static int index_of(const char *const *names, size_t count, int64_t text)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] && strcmp(names[i], string_text(text)) == 0)
            return (int)i;
    return -1;
}

static bool apply_table_facts(struct table *schema, const int64_t *facts)
{
    int scope = index_of(scope_names, COUNT(scope_names), facts[SCOPE]);
    if (scope < 0 || facts[KEPT_LEVEL] < 0 || facts[KEPT_LEVEL] > 64 || facts[LOST] < 0)
        return false;
    schema->description = string_text(facts[ABOUT]);
    schema->scope = scope;
    schema->flags = facts[IS_LOG] ? INSTR_LOG_TABLE : 0;
    schema->version = (uint32_t)facts[TABLE_VERSION];
    schema->kept_level = (int)facts[KEPT_LEVEL];
    schema->lost = facts[LOST];
    return true;
}

static bool apply_column_facts(instr_column *column, const int64_t *facts)
{
    int type = index_of(type_names, COUNT(type_names), facts[TYPE]);
    int merge = index_of(merge_names, COUNT(merge_names), facts[MERGE]);
    int stored = type == INSTR_STRING || type == TABLE_REAL ? type : INSTR_INTEGER;
    if (type < 0 || merge < 0 || stored != column->type)
        return false;
    column->type = type;
    column->merge = merge;
    column->flags = (uint32_t)facts[FLAGS];
    column->unit = string_text(facts[UNIT]);
    column->description = string_text(facts[DESCRIPTION]);
    return true;
}

bool schema_read(hid_t object, struct table *schema)
{
    const struct table *facts = read_attribute(object, schema->name, IN_TABLE_FACTS, 1);
    if (!starts_with(facts, table_facts, COUNT(table_facts)) ||
        !apply_table_facts(schema, facts->cells))
        return false;
    facts = read_attribute(object, schema->name, IN_COLUMN_FACTS, schema->column_count);
    bool valid = starts_with(facts, column_facts, COUNT(column_facts));
    for (size_t i = 0; valid && i < schema->column_count; i++)
        valid = apply_column_facts(&schema->columns[i], table_row(facts, i));
    return valid;
}

/* pprof's profile.proto, gzipped. Its ids start at 1, so each is an index of profile_code plus 1.
 */
#include "base/error.h"
#include "export/export.h"
#include "export/protobuf.h"
#include "store/keyset.h"
#include "store/memory.h"

#include <stdlib.h>
#include <zlib.h>

/* With more ranks than this, samples are summed and carry no rank and host labels. */
#define MOST_LABELLED_RANKS 256

enum {
    SAMPLE_TYPE = 1,
    SAMPLE = 2,
    MAPPING = 3,
    LOCATION = 4,
    FUNCTION = 5,
    STRING_TABLE = 6,
    TIME_NANOS = 9,
    DURATION_NANOS = 10,
    COMMENT = 13,
    DEFAULT_SAMPLE_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_INLINE_FRAMES = 10,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_LINE };

struct writer {
    const struct export_request *request;
    const struct profile_code *code;
    struct message profile;
    struct keyset strings;   /* pool ids */
    struct keyset functions; /* function and file: pprof keeps a line's file in its function */
};

static uint64_t string_index(struct writer *writer, const char *text)
{
    return keyset_add(&writer->strings, (int64_t[]){string_id(name_safe_kept(text))});
}

static void add_text(struct writer *writer, struct message *message, int field, const char *text)
{
    message_number(message, field, string_index(writer, text));
}

static void write_sample_types(struct writer *writer)
{
    const struct measures *measures = &writer->request->measures;
    for (size_t i = 0; i < measures->count; i++) {
        struct message type = {0};
        add_text(writer, &type, TYPE_NAME, measures->items[i].name);
        add_text(writer, &type, TYPE_UNIT,
                 measure_is_time(&measures->items[i]) ? "nanoseconds" : "count");
        message_nest(&writer->profile, SAMPLE_TYPE, &type);
    }
    add_text(writer, &writer->profile, DEFAULT_SAMPLE_TYPE, writer->request->chosen->name);
}

static void add_label(struct writer *writer, struct message *sample, const char *key,
                      const char *text)
{
    struct message label = {0};
    add_text(writer, &label, LABEL_KEY, key);
    add_text(writer, &label, LABEL_TEXT, text);
    message_nest(sample, SAMPLE_LABEL, &label);
}

static void write_sample(struct writer *writer, uint32_t stack, struct message *values, int rank)
{
    struct message sample = {0}, locations = {0};
    do {
        message_varint(&locations, writer->code->stacks[stack].location + 1);
        stack = writer->code->stacks[stack].parent;
    } while (stack);
    message_nest(&sample, SAMPLE_LOCATIONS, &locations);
    message_nest(&sample, SAMPLE_VALUES, values);
    if (rank != PROFILE_ALL) {
        add_label(writer, &sample, "rank", memory_format("%d", rank));
        add_label(writer, &sample, "host", profile_run(writer->request->run)->rank[rank].host);
    }
    message_nest(&writer->profile, SAMPLE, &sample);
}

/* A sample for each stack, summed over the ranks of `part`. */
static void write_samples(struct writer *writer, const struct export_request *part)
{
    size_t measure_count = part->measures.count;
    int64_t **costs = memory_array(measure_count, sizeof *costs);
    for (size_t i = 0; i < measure_count; i++)
        costs[i] = export_stack_costs(part, &part->measures.items[i]);
    for (uint32_t stack = 0; stack < writer->code->stack_count; stack++) {
        struct message values = {0};
        bool sampled = false;
        for (size_t i = 0; i < measure_count; i++) {
            message_varint(&values, (uint64_t)costs[i][stack]);
            sampled |= costs[i][stack] != 0;
        }
        if (sampled)
            write_sample(writer, stack, &values,
                         part->rank_count == 1 ? part->ranks[0] : PROFILE_ALL);
        message_clear(&values);
    }
    for (size_t i = 0; i < measure_count; i++)
        free(costs[i]);
    free(costs);
}

static void write_all_samples(struct writer *writer)
{
    struct export_request part = *writer->request;
    if (part.rank_count > MOST_LABELLED_RANKS) {
        write_samples(writer, &part);
        return;
    }
    part.rank_count = 1;
    for (size_t i = 0; i < writer->request->rank_count; i++, part.ranks++)
        write_samples(writer, &part);
}

/* A mapping of the whole address space tells pprof that addresses are those of the ELF file. */
static void write_mapping(struct writer *writer, size_t module)
{
    struct message mapping = {0};
    message_number(&mapping, MAPPING_ID, module + 1);
    message_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
    add_text(writer, &mapping, MAPPING_FILE, writer->code->modules[module].path);
    add_text(writer, &mapping, MAPPING_BUILD_ID, writer->code->modules[module].build_id);
    for (int field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        message_number(&mapping, field, true);
    message_nest(&writer->profile, MAPPING, &mapping);
}

/* pprof takes the first mapping for the program. */
static void write_mappings(struct writer *writer)
{
    for (int is_program = true; is_program >= false; is_program--)
        for (size_t module = 1; module < writer->code->module_count; module++)
            if (writer->code->modules[module].is_program == is_program)
                write_mapping(writer, module);
}

static uint64_t function_id(struct writer *writer, const struct profile_frame *frame)
{
    const struct profile_function *function = &writer->code->functions[frame->function];
    const char *file = *frame->file ? frame->file : function->file;
    size_t known = writer->functions.count;
    size_t index = keyset_add(&writer->functions, (int64_t[]){frame->function, string_id(file)});
    if (index == known) {
        struct message message = {0};
        message_number(&message, FUNCTION_ID, index + 1);
        add_text(writer, &message, FUNCTION_NAME, export_brief_name(function));
        add_text(writer, &message, FUNCTION_SYMBOL, function->symbol);
        add_text(writer, &message, FUNCTION_FILE, file);
        message_number(&message, FUNCTION_LINE, (uint64_t)function->line);
        message_nest(&writer->profile, FUNCTION, &message);
    }
    return index + 1;
}

static void write_location(struct writer *writer, size_t index)
{
    const struct profile_location *location = &writer->code->locations[index];
    struct message message = {0};
    message_number(&message, LOCATION_ID, index + 1);
    if (location->module) {
        message_number(&message, LOCATION_MAPPING, location->module + 1);
        message_number(&message, LOCATION_ADDRESS, location->address);
    }
    for (size_t i = 0; i < location->frame_count; i++) {
        struct message line = {0};
        message_number(&line, LINE_FUNCTION, function_id(writer, &location->frames[i]));
        message_number(&line, LINE_NUMBER, (uint64_t)location->frames[i].line);
        message_nest(&message, LOCATION_LINE, &line);
    }
    message_nest(&writer->profile, LOCATION, &message);
}

static void write_run(struct writer *writer)
{
    const struct profile_run *run = profile_run(writer->request->run);
    if (run->start_unix_ns > 0)
        message_number(&writer->profile, TIME_NANOS, (uint64_t)run->start_unix_ns);
    if (run->wall > 0)
        message_number(&writer->profile, DURATION_NANOS, (uint64_t)run->wall);
    add_text(writer, &writer->profile, COMMENT, export_summary(writer->request));
}

static int write_gzipped(const struct message *message, FILE *output)
{
    enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = message->bytes, .avail_in = (uInt)message->size};
    if (stream.avail_in != message->size)
        return instr_fail(INSTR_ETOOMANY, "too large for pprof; choose fewer ranks with --rank");
    int state = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                             Z_DEFAULT_STRATEGY);
    while (state == Z_OK) {
        unsigned char block[BUFSIZ];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        state = deflate(&stream, Z_FINISH);
        fwrite(block, 1, sizeof block - stream.avail_out, output);
    }
    deflateEnd(&stream);
    if (state != Z_STREAM_END)
        return instr_fail(INSTR_ENOMEM, "cannot compress the profile: %s", zError(state));
    return 0;
}

int export_pprof(const struct export_request *request, FILE *output)
{
    struct writer writer = {request, profile_code(request->run), .strings.width = 1,
                            .functions.width = 2};
    string_index(&writer, "");
    write_run(&writer);
    write_sample_types(&writer);
    write_all_samples(&writer);
    write_mappings(&writer);
    for (size_t location = 0; location < writer.code->location_count; location++)
        write_location(&writer, location);
    for (size_t i = 0; i < writer.strings.count; i++)
        message_text(&writer.profile, STRING_TABLE, string_text(*keyset_key(&writer.strings, i)));

    int result = write_gzipped(&writer.profile, output);
    message_clear(&writer.profile);
    keyset_clear(&writer.strings);
    keyset_clear(&writer.functions);
    return result;
}

/* Any bytes as a trace. */
#include "checksums.h"
#include "trace/find.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool check(const struct trace_record *record, void *file)
{
    if (record->start < 0 || record->start > record->end ||
        record->end > ((struct trace_file *)file)->wall ||
        (record->name && !*string_text(record->name)))
        abort();
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = with_mended_checksums(data, size);
    int descriptor = memfd_create("trace", 0);
    if (descriptor < 0 || write(descriptor, bytes, size) != (ssize_t)size)
        abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct trace_file file;
    if (trace_open(path, &file) == 0) {
        for (size_t i = 0; i < file.lane_count; i++)
            trace_read(&file, &file.lanes[i], check, &file);
        table_destroy(trace_regions(&file));
        trace_close(&file);
    }
    strings_reset();
    close(descriptor);
    free(bytes);
    return 0;
}

/* POSIX, stdio and MPI-IO calls: by file, by size and by call path. */
#include "report/text/text.h"

#include <string.h>

enum { FILES_SHOWN = 5, PATHS_SHOWN = 8, BAR_WIDTH = 24, SIZE_BINS = 63 };

static void print_gaps(struct text *text)
{
    const char *last = "";
    EACH_JSON (row, report_get(text->report, "file_interfaces")) {
        const char *reason = text_at(row, "reason");
        if (*reason && strcmp(reason, last) != 0)
            page_paragraph(&text->page, STYLE_WARNING, "  Not measured: ", "%s", reason);
        last = reason;
    }
}

static double bytes_of(const json_t *row)
{
    return number_at(row, "bytes_read") + number_at(row, "bytes_written");
}

static const char *bandwidth_of(const json_t *row)
{
    double bandwidth = number_at(row, "bandwidth");
    return bytes_of(row) == 0 ? ""
           : isnan(bandwidth) ? "n/a"
                              : memory_format("%s/s", units_bytes(bandwidth).text);
}

static const char *request_size_of(const json_t *row)
{
    double size = round(ratio_of(bytes_of(row), number_at(row, "requests")));
    return bytes_of(row) > 0 ? string_keep(units_bytes(size).text) : "";
}

static void add_count(struct grid *grid, const json_t *row, const char *member)
{
    double count = number_at(row, member);
    grid_text(grid, count == 0 ? "" : units_count(count).text);
}

/* The run's own folder is left off. */
static const char *name_of(struct text *text, const json_t *row)
{
    const char *name = text_at(row, "name");
    const char *folder = profile_info(text->report->profile, "directory");
    size_t length = strlen(folder);
    if (length && strncmp(name, folder, length) == 0 && name[length] == '/')
        return name + length + 1;
    return *name ? name : "[unknown]";
}

static void print_sizes(struct text *text, const json_t *files)
{
    double counts[SIZE_BINS] = {0}, all = 0;
    EACH_JSON (file, files)
        EACH_JSON (bin, json_object_get(file, "sizes")) {
            counts[ilogb(number_at(bin, "from_bytes"))] += number_at(bin, "requests");
            all += number_at(bin, "requests");
        }
    if (!(all > 0))
        return;
    page_heading(&text->page, "Request sizes", "of the calls that moved data");
    struct grid *grid = grid_create(">at least|>under|>requests|>share|<");
    for (int i = 0; i < SIZE_BINS; i++) {
        if (counts[i] == 0)
            continue;
        grid_figure(grid, units_bytes(ldexp(1, i)));
        grid_figure(grid, units_bytes(ldexp(2, i)));
        grid_figure(grid, units_count(counts[i]));
        text_share(text, grid, counts[i] / all, BAR_WIDTH);
    }
    grid_print(grid, &text->page);
}

static void print_path(struct text *text, const json_t *row)
{
    struct page *page = &text->page;
    const char *mark = json_is_true(json_object_get(row, "estimated")) ? "~" : "";
    double calls = number_at(row, "calls"), files = number_at(row, "files");
    page_print(page, STYLE_ACCENT, "  %s", text_at(row, "function"));
    page_print(page, STYLE_PLAIN, ": %s%s in %s%s call%s", mark,
               units_seconds(number_at(row, "time_s")).text, mark, units_count(calls).text,
               plural(calls));
    if (bytes_of(row) > 0)
        page_print(page, STYLE_PLAIN, ", %s%s in requests of %s, at %s", mark,
                   units_bytes(bytes_of(row)).text, request_size_of(row), bandwidth_of(row));
    page_end_line(page);
    page_paragraph(page, STYLE_PLAIN, "      on ", "%s%s", name_of(text, row),
                   isnan(files) ? " and many more"
                   : files > 1  ? memory_format(" and %s more", units_count(files - 1).text)
                                : "");
    if (*text_at(row, "through"))
        page_paragraph(page, STYLE_FAINT, "      through ", "%s",
                       name_brief_kept(text_at(row, "through")));
    text_path(text, row);
}

static void print_paths(struct text *text, size_t limit, const char *option)
{
    const json_t *paths = report_get(text->report, "file_paths");
    size_t count = json_array_size(paths), shown = 0;
    page_heading(&text->page, "File calls by call path", "~ marks an estimate");
    for (; shown < count && shown < limit; shown++)
        print_path(text, json_array_get(paths, shown));
    if (count == 0)
        page_note(&text->page, "No call on a file was recorded.");
    if (shown < count)
        page_note(&text->page, "... and %zu more (%s)", count - shown, option);
}

void text_file_paths(struct text *text)
{
    print_paths(text, text_limit(text, 0), "--all");
    print_gaps(text);
}

void text_files(struct text *text)
{
    const json_t *files = report_get(text->report, "files");
    if (json_array_size(files) == 0 && !text->detailed)
        return;
    page_heading(&text->page, "Files", "summed over ranks, so a bandwidth is one rank's");
    struct grid *grid = grid_create(
        ">time|>calls|>read|>written|>bandwidth|>request|>opens|>syncs|<interface|<file");
    EACH_JSON (row, files) {
        if (grid_rows(grid) == text_limit(text, FILES_SHOWN))
            break;
        text_seconds(grid, row, "time_s");
        add_count(grid, row, "calls");
        text_bytes(grid, row, "bytes_read");
        text_bytes(grid, row, "bytes_written");
        grid_text(grid, bandwidth_of(row));
        grid_text(grid, request_size_of(row));
        add_count(grid, row, "opens");
        add_count(grid, row, "syncs");
        grid_text(grid, text_at(row, "interface"));
        grid_text(grid, name_of(text, row));
    }
    text_finish_list(text, grid, json_array_size(files), "--files");
    if (json_array_size(files) == 0)
        page_note(&text->page, "No call on a file was recorded.");
    print_gaps(text);
    if (text->detailed && json_array_size(files) > 0) {
        print_sizes(text, files);
        print_paths(text, text->top ? text->top : PATHS_SHOWN, "--file-paths");
    }
}

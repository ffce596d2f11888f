#include "present/page.h"

#include "present/escape.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 100, NARROWEST = 72, WIDEST = 132, LONGEST_BAR = 30 };

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool locale_is_utf8(void)
{
    const char *locale = setting("LC_ALL") ?: setting("LC_CTYPE") ?: setting("LANG") ?: "";
    return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
}

enum style style_of_efficiency(double efficiency)
{
    if (isnan(efficiency))
        return STYLE_FAINT;
    return efficiency >= 0.8 ? STYLE_GOOD : efficiency >= 0.6 ? STYLE_WARNING : STYLE_BAD;
}

struct page page_on(FILE *output)
{
    struct page page = {.output = output, .width = DEFAULT_WIDTH, .unicode = locale_is_utf8()};
    int descriptor = fileno(output);
    if (descriptor < 0 || !isatty(descriptor))
        return page;
    page.colour = !setting("NO_COLOR") && strcmp(setting("TERM") ?: "", "dumb") != 0;
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        page.width = size.ws_col < NARROWEST ? NARROWEST
                     : size.ws_col > WIDEST  ? WIDEST
                                             : size.ws_col;
    return page;
}

static char *escaped_text(const char *format, va_list arguments)
{
    char *text = must_vformat(format, arguments), *escaped = escape_terminal(text);
    free(text);
    return escaped;
}

static void put(struct page *page, enum style style, const char *escaped, size_t length)
{
    /* The basic colours, which the user's theme keeps readable on a light or dark ground. */
    static const char *const codes[] = {
        [STYLE_STRONG] = "1",   [STYLE_FAINT] = "2",  [STYLE_HEADING] = "1;34", [STYLE_GOOD] = "32",
        [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31", [STYLE_ACCENT] = "36"};
    if (page->colour && style != STYLE_PLAIN && length > 0)
        fprintf(page->output, "\033[%sm%.*s\033[0m", codes[style], (int)length, escaped);
    else
        fwrite(escaped, 1, length, page->output);
    page->started = true;
}

void page_print(struct page *page, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = escaped_text(format, arguments);
    va_end(arguments);
    put(page, style, text, strlen(text));
    free(text);
}

void page_end_line(struct page *page)
{
    fputc('\n', page->output);
}

size_t page_line_length(const char *text, size_t width)
{
    size_t fitting = text_prefix(text, width < 2 ? 2 : width);
    if (!text[fitting])
        return fitting;
    const char *space = memrchr(text, ' ', fitting + 1);
    return space && space > text ? (size_t)(space - text) : fitting;
}

/* The cursor is already at column `indent`. */
static void put_wrapped(struct page *page, enum style style, size_t indent, const char *format,
                        va_list arguments)
{
    char *text = escaped_text(format, arguments);
    size_t room = indent + 20 < page->width ? page->width - indent : 20;
    for (const char *line = text; *line;) {
        size_t length = page_line_length(line, room);
        put(page, style, line, length);
        line += length + strspn(line + length, " ");
        if (*line)
            fprintf(page->output, "\n%*s", (int)indent, "");
    }
    page_end_line(page);
    free(text);
}

void page_heading(struct page *page, const char *title, const char *remark_format, ...)
{
    if (page->started)
        page_end_line(page);
    page_print(page, STYLE_HEADING, "%s", title);
    if (!remark_format) {
        page_end_line(page);
        return;
    }
    fputs("  ", page->output);
    va_list arguments;
    va_start(arguments, remark_format);
    put_wrapped(page, STYLE_FAINT, text_width(title) + 2, remark_format, arguments);
    va_end(arguments);
}

void page_paragraph(struct page *page, enum style lead_style, const char *lead, const char *format,
                    ...)
{
    page_print(page, lead_style, "%s", lead);
    va_list arguments;
    va_start(arguments, format);
    put_wrapped(page, STYLE_PLAIN, text_width(lead), format, arguments);
    va_end(arguments);
}

void page_note(struct page *page, const char *format, ...)
{
    fputs("  ", page->output);
    va_list arguments;
    va_start(arguments, format);
    put_wrapped(page, STYLE_FAINT, 2, format, arguments);
    va_end(arguments);
}

struct figure page_bar(const struct page *page, double fraction, size_t width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    struct figure bar = {""};
    if (!(fraction > 0))
        return bar;
    char *end = bar.text;
    long left = lrint(8 * fmin(fraction, 1) * fmin((double)width, LONGEST_BAR));
    for (; left > 0; left -= 8)
        end = stpcpy(end, page->unicode ? eighths[left < 8 ? left : 8] : left >= 4 ? "#" : "");
    return bar;
}

/* Text for a person. Everything printed through a page is escaped for the terminal, and colour is
 * used only on one, and not under NO_COLOR. */
#ifndef INSTR_PRESENT_PAGE_H
#define INSTR_PRESENT_PAGE_H

#include "present/units.h"

#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_HEADING,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_ACCENT,
};

struct page {
    FILE *output;
    size_t width; /* the terminal's, within reason; else 100 */
    bool colour;
    bool unicode; /* the locale can show block and line characters */
    bool started; /* something has been printed */
};

enum style style_of_efficiency(double efficiency);

struct page page_on(FILE *output);

/* Part of a line. A newline in it is escaped like any control: end lines with page_end_line. */
void page_print(struct page *page, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void page_end_line(struct page *page);

/* A section's title, after a blank line, with an optional faint remark. */
void page_heading(struct page *page, const char *title, const char *remark_format, ...)
    __attribute__((format(printf, 3, 4)));

/* Whole lines, wrapped at spaces. The first starts with `lead`, such as "  " or "  1. ", in the
 * given style, and the others are indented as far. */
void page_paragraph(struct page *page, enum style lead_style, const char *lead, const char *format,
                    ...) __attribute__((format(printf, 4, 5)));

/* An indented, faint paragraph. */
void page_note(struct page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A bar that fills `fraction` of `width` columns, at most 30. */
struct figure page_bar(const struct page *page, double fraction, size_t width);

/* The length in bytes of the first line of escaped text that is wrapped at `width`. */
size_t page_line_length(const char *text, size_t width);

#endif

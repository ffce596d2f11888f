/* Where each release of CPython keeps what a stack walk needs, on 64-bit machines. A series keeps
 * its layout from its first final release on. Free-threaded builds have others. */
#ifndef INSTR_PLUGINS_PYTHON_LAYOUTS_H
#define INSTR_PLUGINS_PYTHON_LAYOUTS_H

#include <stdint.h>

enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16, /* of a string or of bytes */
    BYTES_DATA = 32,
    STRING_STATE = 32,
    THREAD_PREVIOUS = 0, /* the next younger */
    /* So much of each holds all that is read. */
    THREAD_BYTES = 184,
    CODE_BYTES = 144,
    FRAME_BYTES = 112,
};

/* Offsets in bytes. */
struct python_layout {
    int minor;
    struct {
        uint8_t id, frame;
    } thread;
    int8_t frame_in_cframe; /* if `thread.frame` leads to a _PyCFrame first; else -1 */
    struct {
        uint8_t size, previous, code, position, entry;
    } frame;
    struct {
        uint8_t name, file, first_line, lines, instructions;
    } code;
    struct {
        uint8_t ascii, compact;
    } string;
};

static const struct python_layout python_layouts[] = {
    {9, {176, 24}, -1, {112, 24, 32, 104, 0}, {112, 104, 40, 120, 0}, {48, 72}},
    {10, {176, 24}, -1, {104, 24, 32, 96, 0}, {112, 104, 40, 120, 0}, {48, 72}},
    {11, {152, 56}, 8, {72, 48, 32, 56, 68}, {128, 112, 72, 136, 184}, {48, 72}},
    {12, {136, 56}, 0, {72, 8, 0, 56, 70}, {128, 112, 68, 136, 192}, {40, 56}},
    {13, {152, 72}, -1, {72, 8, 0, 56, 70}, {128, 112, 68, 136, 200}, {40, 56}},
    {14, {152, 72}, -1, {80, 8, 0, 56, 74}, {128, 112, 68, 136, 208}, {40, 56}},
};

#endif

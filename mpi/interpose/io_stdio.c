/* The stdio calls. The C library's own reads and writes beneath them bypass io_posix.c, so nothing
 * is counted twice. */
#include "interpose/io_calls.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char instr_io_stdio_linked;

/* -1 for a stream in memory, and for fflush(NULL). */
static int fd_of(FILE *stream)
{
    int saved_errno = errno, fd = stream ? fileno_unlocked(stream) : -1;
    errno = saved_errno;
    return fd;
}

#define ON_STREAM(type, name, shown, effect, parameters, arguments, bytes)                         \
    INTERPOSED(type, name, shown, parameters, arguments, effect, fd_of(stream), bytes)

/* clang-format off */
INTERPOSED(FILE *, fopen, "fopen", (const char *path, const char *mode), (path, mode), IO_OPENS, -1, fd_of(result))
INTERPOSED(FILE *, fopen64, "fopen", (const char *path, const char *mode), (path, mode), IO_OPENS, -1, fd_of(result))
INTERPOSED(FILE *, freopen, "freopen", (const char *path, const char *mode, FILE *stream), (path, mode, stream), IO_OPENS, -1, fd_of(result))
INTERPOSED(FILE *, freopen64, "freopen", (const char *path, const char *mode, FILE *stream), (path, mode, stream), IO_OPENS, -1, fd_of(result))
ON_STREAM(int, fclose, "fclose", IO_CLOSES, (FILE *stream), (stream), 0)
ON_STREAM(int, pclose, "pclose", IO_CLOSES, (FILE *stream), (stream), 0)
ON_STREAM(int, fflush, "fflush", IO_OTHER, (FILE *stream), (stream), 0)

ON_STREAM(size_t, fread, "fread", IO_READS, (void *data, size_t size, size_t count, FILE *stream), (data, size, count, stream), result * size)
ON_STREAM(size_t, __fread_chk, "fread", IO_READS, (void *data, size_t room, size_t size, size_t count, FILE *stream), (data, room, size, count, stream), result * size)
ON_STREAM(char *, fgets, "fgets", IO_READS, (char *line, int size, FILE *stream), (line, size, stream), result ? strlen(result) : 0)
ON_STREAM(char *, __fgets_chk, "fgets", IO_READS, (char *line, size_t room, int size, FILE *stream), (line, room, size, stream), result ? strlen(result) : 0)
ON_STREAM(int, fgetc, "fgetc", IO_READS, (FILE *stream), (stream), result != EOF)
ON_STREAM(int, getc, "getc", IO_READS, (FILE *stream), (stream), result != EOF)
ON_STREAM(ssize_t, getline, "getline", IO_READS, (char **line, size_t *size, FILE *stream), (line, size, stream), result)
ON_STREAM(ssize_t, getdelim, "getline", IO_READS, (char **line, size_t *size, int end, FILE *stream), (line, size, end, stream), result)
ON_STREAM(ssize_t, __getdelim, "getline", IO_READS, (char **line, size_t *size, int end, FILE *stream), (line, size, end, stream), result)

ON_STREAM(size_t, fwrite, "fwrite", IO_WRITES, (const void *data, size_t size, size_t count, FILE *stream), (data, size, count, stream), result * size)
ON_STREAM(int, fputs, "fputs", IO_WRITES, (const char *text, FILE *stream), (text, stream), result < 0 ? 0 : strlen(text))
ON_STREAM(int, fputc, "fputc", IO_WRITES, (int letter, FILE *stream), (letter, stream), result != EOF)
ON_STREAM(int, putc, "putc", IO_WRITES, (int letter, FILE *stream), (letter, stream), result != EOF)
INTERPOSED(int, putchar, "putchar", (int letter), (letter), IO_WRITES, fd_of(stdout), result != EOF)
INTERPOSED(int, puts, "puts", (const char *text), (text), IO_WRITES, fd_of(stdout), result < 0 ? 0 : strlen(text) + 1)
ON_STREAM(int, vfprintf, "fprintf", IO_WRITES, (FILE *stream, const char *format, va_list rest), (stream, format, rest), result)
ON_STREAM(int, __vfprintf_chk, "fprintf", IO_WRITES, (FILE *stream, int strict, const char *format, va_list rest), (stream, strict, format, rest), result)
/* clang-format on */

#define PRINTER(name, parameters, twin, ...)                                                       \
    EXPORTED(int, name, (UNWRAP parameters, ...))                                                  \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        int result = watch_##twin(__builtin_return_address(0), __VA_ARGS__, format, rest);         \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

/* clang-format off */
PRINTER(fprintf, (FILE *stream, const char *format), vfprintf, stream)
PRINTER(printf, (const char *format), vfprintf, stdout)
PRINTER(__fprintf_chk, (FILE *stream, int strict, const char *format), __vfprintf_chk, stream, strict)
PRINTER(__printf_chk, (int strict, const char *format), __vfprintf_chk, stdout, strict)
/* clang-format on */

/* Any lines as the environment. Nothing in it may name a file, since plugins would be loaded. */
#include "session/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void ignore(const char *problem, const char *fallback, const char *plugin)
{
    (void)plugin;
    if (!*problem || !fallback)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *cursor = text, **saved = environ;
    char *lines[16] = {NULL};
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '|';
    for (size_t count = 0; count < 15 && cursor; count++)
        lines[count] = strsep(&cursor, "\n");
    environ = lines;
    struct instr_settings *settings = instr_settings_create(ignore);
    environ = saved;
    if (!settings || settings->max_size < 4 << 20 || settings->flush_ns < 0 || !*settings->output ||
        settings->pin > INSTR_PIN_PACKAGE)
        abort();
    instr_settings_destroy(settings);
    free(text);
    return 0;
}

#include "symbols/names.h"

#include "store/memory.h"
#include "store/strings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

/* Templates can expand without bound, and every row of a table is as wide as its longest. */
enum { LONGEST_NAME = 2000 };

static const char *before(const char *text, const char *end)
{
    return string_text(string_id_of(text, end - text));
}

const char *symbol_outlined_suffix(const char *symbol)
{
    static const char *const suffixes[] = {"._omp_fn.", ".omp_outlined", ".omp_task_entry",
                                           ".DIR.OMP.", NULL};
    const char *found = NULL;
    for (const char *const *suffix = suffixes; !found && *suffix; suffix++)
        found = strstr(symbol, *suffix);
    return found;
}

static const char *without_suffixes(const char *symbol)
{
    static const char *const suffixes[] = {"@",        ".cold",       ".part.",     ".isra.",
                                           ".llvm.",   ".constprop.", ".lto_priv.", ".localalias",
                                           ".__uniq.", NULL};
    const char *outlined = symbol_outlined_suffix(symbol);
    if (outlined && outlined != symbol)
        symbol = before(symbol, outlined);
    for (const char *const *suffix = suffixes; *suffix; suffix++) {
        const char *found = strstr(symbol, *suffix);
        if (found && found != symbol)
            symbol = before(symbol, found);
    }
    return symbol;
}

static const char *cxx_name(const char *symbol)
{
    /* Any other suffix is kept as it is. It would come out as "[clone ...]". */
    const char *suffix = strchrnul(symbol, '.');
    int status;
    char *plain = __cxa_demangle(before(symbol, suffix), NULL, NULL, &status);
    if (!plain)
        return NULL;
    const char *name = memory_format("%.*s%s%s", LONGEST_NAME, plain,
                                     strlen(plain) > LONGEST_NAME ? "..." : "", suffix);
    free(plain);
    return name;
}

/* flang: _QMmodulePprocedure, _QPprocedure, and F before a host procedure. */
static const char *flang_name(const char *symbol)
{
    const char *name = "";
    for (const char *part = symbol + 2, *end; *part; part = end) {
        if (!strchr("MSFP", *part))
            return NULL;
        for (end = part + 1; *end && !isupper((unsigned char)*end);)
            end++;
        name = memory_format("%s%s%s", name, *name && end > part + 1 ? "::" : "",
                             before(part + 1, end));
    }
    return *name ? name : NULL;
}

static const char *fortran_name(const char *symbol)
{
    const char *split = strstr(symbol, "_MOD_"); /* gfortran: __module_MOD_procedure */
    if (split && split > symbol + 2 && strncmp(symbol, "__", 2) == 0)
        return memory_format("%s::%s", before(symbol + 2, split), split + 5);
    split = strstr(symbol, "_mp_"); /* Intel: module_mp_procedure_ */
    if (split && split > symbol && strlen(split) > 5 && symbol[strlen(symbol) - 1] == '_')
        return memory_format("%s::%.*s", before(symbol, split), (int)strlen(split) - 5, split + 4);
    return strncmp(symbol, "_Q", 2) == 0 ? flang_name(symbol) : NULL;
}

const char *symbol_readable_name(const char *symbol)
{
    symbol = without_suffixes(symbol);
    const char *name = strncmp(symbol, "_Z", 2) == 0 ? cxx_name(symbol) : fortran_name(symbol);
    return name ? name : string_text(string_id_of(symbol, LONGEST_NAME));
}

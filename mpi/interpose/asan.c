/* AddressSanitizer ends a program in which any library is loaded before its own. This one passes
 * every call on to it, so there is no need. ASAN_OPTIONS and the program's own defaults prevail. */
#include "interpose/next.h"

EXPORTED(const char *, __asan_default_options, (void))
{
    return "verify_asan_link_order=0";
}

#include "session/string_pool.h"

#include "base/heap.h"
#include "base/text.h"
#include "journal/writer.h"

#include <string.h>

enum { MOST_STRINGS = 32767, INDEX_SIZE = 65536, TEXT_SIZE = 768 << 10 };
enum { CORE_STRINGS = 2048, CORE_TEXT = 64 << 10 }; /* the part of that which only the core gets */

static struct pool {
    uint16_t index[INDEX_SIZE];
    uint32_t offsets[MOST_STRINGS + 1];
    char text[TEXT_SIZE];
} * pool;
static int64_t count;
static size_t text_used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int64_t find_or_add(const char *text, size_t length, bool for_core)
{
    if (!pool && !(pool = instr_pages_get(sizeof *pool)))
        return INSTR_FOLDED;
    size_t at = instr_text_hash(text, length) % INDEX_SIZE;
    for (; pool->index[at]; at = (at + 1) % INDEX_SIZE) {
        const char *known = instr_string_text(pool->index[at]);
        if (strncmp(known, text, length) == 0 && !known[length])
            return pool->index[at];
    }
    if (count >= MOST_STRINGS - (for_core ? 0 : CORE_STRINGS) ||
        text_used + length >= TEXT_SIZE - (for_core ? 0 : CORE_TEXT))
        return INSTR_FOLDED;
    memcpy(pool->text + text_used, text, length);
    pool->offsets[count + 1] = text_used;
    text_used += length + 1;
    pool->index[at] = count + 1;
    return __atomic_add_fetch(&count, 1, __ATOMIC_RELEASE);
}

static int64_t cell_of(const char *text, bool for_core)
{
    if (!text || !*text)
        return 0;
    /* An application's signal handler can get here, through a file call. */
    static __thread volatile bool is_adding;
    if (is_adding)
        return INSTR_FOLDED;
    is_adding = true;
    pthread_mutex_lock(&lock);
    int64_t cell = find_or_add(text, strnlen(text, INSTR_LONGEST_STRING), for_core);
    pthread_mutex_unlock(&lock);
    is_adding = false;
    return cell;
}

int64_t instr_string(const char *text)
{
    return cell_of(text, false);
}

int64_t instr_core_string(const char *text)
{
    return cell_of(text, true);
}

int64_t instr_string_count(void)
{
    return __atomic_load_n(&count, __ATOMIC_ACQUIRE);
}

const char *instr_string_text(int64_t cell)
{
    return cell > 0 && cell <= instr_string_count() ? pool->text + pool->offsets[cell] : "";
}

#include "python/frames.h"

#include "python/objects.h"

enum { WORKSPACES = 32, BATCH = 32, WINDOW_BYTES = 2048, PAGE_BYTES = 4096, CACHE_BITS = 12 };
enum { MOST_THREADS = 256 };

/* In place of a line's address. */
enum { UNKNOWN = 0, HIDDEN = 1 };

struct frame {
    uintptr_t previous, code;
    int64_t offset; /* of its instruction, in bytes; negative before the first */
    bool is_entry;  /* the first that its call of the interpreter's loop ran */
    bool is_shim;   /* runs no code, but from 3.12 on lies before each entry */
};

/* Too much for the stack of an MPI call, which may be a coroutine's. */
struct workspace {
    bool is_busy;
    struct python_reader reader;
    uintptr_t window_start, window_end;
    uint8_t window[WINDOW_BYTES];
    struct frame frames[BATCH];
    uintptr_t codes[BATCH];
    uint8_t headers[BATCH][CODE_BYTES];
    char function[256], file[1024];
};

static const instr_host *host;
static struct python_layout layout;
static uintptr_t code_type;
static bool layout_is_confirmed;

static struct {
    /* `check` is a key xor the line, so that a torn entry fits no key. */
    struct known_line {
        uint64_t check, line;
    } lines[1 << CACHE_BITS];
    struct workspace workspaces[WORKSPACES];
} * shared;

bool instr_python_frames_start(const instr_host *given, const struct python_layout *given_layout,
                               uintptr_t given_type)
{
    host = given;
    layout = *given_layout;
    code_type = given_type;
    shared = host->allocate(sizeof *shared);
    return shared;
}

static struct workspace *claim_workspace(void)
{
    for (struct workspace *each = shared->workspaces; each < shared->workspaces + WORKSPACES;
         each++)
        if (!__atomic_exchange_n(&each->is_busy, true, __ATOMIC_ACQUIRE)) {
            each->reader.layout = &layout;
            each->reader.read = host->read_memory;
            each->window_start = each->window_end = 0;
            return each;
        }
    return NULL;
}

static void release_workspace(struct workspace *workspace)
{
    __atomic_store_n(&workspace->is_busy, false, __ATOMIC_RELEASE);
}

/* ---- Lines ---- */

/* Python 3.12 inlines most of these, and a user thinks of them as part of the function. */
static bool is_comprehension(const char *function)
{
    const char *name = strrchr(function, '<');
    return name && (strcmp(name, "<genexpr>") == 0 || strcmp(name, "<listcomp>") == 0 ||
                    strcmp(name, "<dictcomp>") == 0 || strcmp(name, "<setcomp>") == 0);
}

__attribute__((noinline)) static uintptr_t decode_line(struct workspace *self, const void *code,
                                                       int64_t offset)
{
    int first_line = int_at(code, layout.code.first_line);
    *self->file = '\0';
    if (first_line <= 0)
        return HIDDEN;
    if (!instr_python_read_string(&self->reader, word_at(code, layout.code.name), self->function,
                                  sizeof self->function) ||
        !instr_python_read_string(&self->reader, word_at(code, layout.code.file), self->file,
                                  sizeof self->file))
        return UNKNOWN;
    if (is_comprehension(self->function))
        return HIDDEN;
    int line =
        instr_python_read_line(&self->reader, word_at(code, layout.code.lines), first_line, offset);
    return host->source_address(
        &(instr_source_line){"python", self->function, self->file, first_line, line});
}

/* Enough for code from a file, whose name stays allocated. */
static inline uint64_t key_by_addresses(const void *code, int64_t offset)
{
    return word_at(code, layout.code.name) * 0x9e3779b97f4a7c15u +
           word_at(code, layout.code.file) * 0xbf58476d1ce4e5b9u +
           word_at(code, layout.code.lines) * 0x94d049bb133111ebu +
           ((uint64_t)offset << 32 ^ (uint32_t)int_at(code, layout.code.first_line)) *
               0xd6e8feb86659fd93u;
}

/* Code that is compiled from a string is often freed, and the next gets the very same addresses.
 * The length and hash of its name and of its line table tell them apart. */
static uint64_t key_by_contents(uint64_t key, const void *code, bool in_place)
{
    uintptr_t from[] = {word_at(code, layout.code.name) + OBJECT_LENGTH,
                        word_at(code, layout.code.lines) + OBJECT_LENGTH};
    uint64_t words[4] = {0};
    for (size_t i = 0; in_place && i < 2; i++)
        memcpy(words + 2 * i, (const void *)from[i], 2 * sizeof *words);
    if (!in_place)
        host->read_memory(words, from, 2, 2 * sizeof *words);
    for (size_t i = 0; i < 4; i++)
        key = (key ^ key >> 29 ^ words[i]) * 0x9e3779b97f4a7c15u;
    return key;
}

static inline uintptr_t known_line(uint64_t key)
{
    const struct known_line *known = &shared->lines[key >> (64 - CACHE_BITS)];
    uint64_t line = __atomic_load_n(&known->line, __ATOMIC_RELAXED);
    return (__atomic_load_n(&known->check, __ATOMIC_RELAXED) ^ line) == key ? line : UNKNOWN;
}

/* Without a workspace `code` is the object itself, and only a line that was seen before is found.
 */
static inline uintptr_t line_of(struct workspace *workspace, const void *code, int64_t offset)
{
    uint64_t key = key_by_addresses(code, offset);
    uintptr_t line = known_line(key);
    if (line != UNKNOWN)
        return line;
    uint64_t surer_key = key_by_contents(key, code, !workspace);
    if ((line = known_line(surer_key)) != UNKNOWN || !workspace ||
        (line = decode_line(workspace, code, offset)) == UNKNOWN)
        return line;
    key = *workspace->file == '/' ? key : surer_key;
    struct known_line *known = &shared->lines[key >> (64 - CACHE_BITS)];
    __atomic_store_n(&known->line, line, __ATOMIC_RELAXED);
    __atomic_store_n(&known->check, key ^ line, __ATOMIC_RELAXED);
    return line;
}

/* ---- Frames ---- */

static inline struct frame decode_frame(const uint8_t *bytes)
{
    enum { OWNED_BY_INTERPRETER = 3, REFERENCE_TAGS = 7 };
    struct frame frame = {word_at(bytes, layout.frame.previous),
                          word_at(bytes, layout.frame.code) & ~(uintptr_t)REFERENCE_TAGS};
    if (layout.minor < 11) {
        frame.offset = (int64_t)int_at(bytes, layout.frame.position) * (layout.minor == 9 ? 1 : 2);
        frame.is_entry = true;
        return frame;
    }
    frame.offset =
        (int64_t)(word_at(bytes, layout.frame.position) - frame.code - layout.code.instructions);
    frame.is_entry = layout.minor == 11 && bytes[layout.frame.entry];
    frame.is_shim = layout.minor > 11 && bytes[layout.frame.entry] >= OWNED_BY_INTERPRETER;
    return frame;
}

/* NULL if it cannot be read. Callers' frames mostly lie just below, and come with the same read. */
static const uint8_t *fetch(struct workspace *self, uintptr_t address, size_t size)
{
    if (address < PAGE_BYTES || address + size < address)
        return NULL;
    if (address < self->window_start || address + size > self->window_end) {
        uintptr_t start = address + size - WINDOW_BYTES, page = address & -(uintptr_t)PAGE_BYTES;
        self->window_start = start > page ? start : page;
        self->window_end = address + size;
        if (!host->read_memory(self->window, &self->window_start, 1,
                               self->window_end - self->window_start)) {
            self->window_end = 0;
            return NULL;
        }
    }
    return self->window + (address - self->window_start);
}

static uintptr_t innermost_frame(struct workspace *self, uintptr_t state, pthread_t thread)
{
    const uint8_t *bytes = fetch(self, state, THREAD_BYTES);
    if (!bytes || word_at(bytes, layout.thread.id) != (uintptr_t)thread)
        return 0;
    uintptr_t frame = word_at(bytes, layout.thread.frame);
    if (layout.frame_in_cframe < 0)
        return frame;
    bytes = fetch(self, frame + layout.frame_in_cframe, sizeof frame);
    return bytes ? word_at(bytes, 0) : 0;
}

/* Reads so many from `next` on, shims aside, and moves that on. Returns how many there were. */
static size_t read_batch(struct workspace *self, uintptr_t *next, size_t most)
{
    size_t count = 0;
    for (size_t step = 0; step < 2 * most + 1; step++) {
        const uint8_t *bytes = fetch(self, *next, layout.frame.size);
        struct frame frame = bytes ? decode_frame(bytes) : (struct frame){0};
        if (bytes && !frame.is_shim && count == most)
            return count;
        *next = frame.previous;
        if (!bytes)
            break;
        if (!frame.is_shim) {
            self->codes[count] = frame.code;
            self->frames[count++] = frame;
        } else if (count) {
            self->frames[count - 1].is_entry = true;
        }
    }
    return count;
}

static size_t walk(struct workspace *self, uintptr_t next, instr_runtime_frame *frames, size_t room)
{
    size_t count = 0;
    for (size_t batch = 1; next && batch && count < room;) {
        batch = read_batch(self, &next, room - count < BATCH ? room - count : BATCH);
        if (host->read_memory(self->headers, self->codes, batch, CODE_BYTES) < batch)
            return 0;
        for (size_t i = 0; i < batch; i++) {
            if (word_at(self->headers[i], OBJECT_TYPE) != code_type)
                return 0;
            uintptr_t line = line_of(self, self->headers[i], self->frames[i].offset);
            frames[count++] =
                (instr_runtime_frame){line, (self->frames[i].is_entry ? INSTR_FRAME_ENTRY : 0) |
                                                (line == HIDDEN ? INSTR_FRAME_HIDDEN : 0)};
        }
    }
    return count;
}

size_t instr_python_frames(uintptr_t state, pthread_t thread, instr_runtime_frame *frames,
                           size_t room)
{
    struct workspace *workspace = claim_workspace();
    if (!workspace)
        return 0;
    size_t count = walk(workspace, innermost_frame(workspace, state, thread), frames, room);
    release_workspace(workspace);
    return count;
}

uintptr_t instr_python_state_of(uintptr_t state, pthread_t thread)
{
    uint8_t bytes[THREAD_BYTES];
    for (int i = 0; i < MOST_THREADS && state && host->read_memory(bytes, &state, 1, sizeof bytes);
         i++, state = word_at(bytes, THREAD_PREVIOUS))
        if (word_at(bytes, layout.thread.id) == (uintptr_t)thread)
            return state;
    return 0;
}

/* A build with unusual options has another layout, in which nothing may be read in place. */
__attribute__((noinline)) static uintptr_t checked_caller(uintptr_t state)
{
    instr_runtime_frame frames[4];
    size_t count = instr_python_frames(state, pthread_self(), frames, 4);
    for (size_t i = 0; i < count; i++)
        if (frames[i].address != HIDDEN) {
            if (frames[i].address != UNKNOWN)
                __atomic_store_n(&layout_is_confirmed, true, __ATOMIC_RELAXED);
            return frames[i].address;
        }
    return 0;
}

uintptr_t instr_python_caller(uintptr_t state)
{
    if (!__atomic_load_n(&layout_is_confirmed, __ATOMIC_RELAXED))
        return checked_caller(state);
    uintptr_t next = word_at((void *)state, layout.thread.frame), line = HIDDEN;
    if (layout.frame_in_cframe >= 0)
        next = word_at((void *)next, (size_t)layout.frame_in_cframe);
    for (struct frame frame; next && line == HIDDEN; next = frame.previous) {
        frame = decode_frame((void *)next);
        line = frame.is_shim ? HIDDEN : line_of(NULL, (void *)frame.code, frame.offset);
    }
    return line == UNKNOWN ? checked_caller(state) : line == HIDDEN ? 0 : line;
}

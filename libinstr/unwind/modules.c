#include "unwind/modules.h"

#include "unwind/reserve.h"

#include <instr/layer.h>
#include <limits.h>
#include <string.h>

static struct instr_module modules[INSTR_MAX_MODULES];
static size_t module_count;

#define SHORT_PATH 256
static char paths[256 * 1024];
static size_t paths_used;

/* The low bits count the calls of dlclose in progress, and the others all that have begun. */
#define ONE_EPOCH ((uint64_t)1 << 20)
static uint64_t unloads = ONE_EPOCH;
static bool unloads_are_announced;

/* Pages found to be in no module, as generated code is, each mixed with the epoch of the finding.
 */
#define STRAY_PAGES 64
static uint64_t stray_pages[STRAY_PAGES];

void instr_layer_unloading(bool begins)
{
    __atomic_add_fetch(&unloads, begins ? ONE_EPOCH + 1 : (uint64_t)-1, __ATOMIC_SEQ_CST);
}

void instr_modules_doubt(void)
{
    __atomic_add_fetch(&unloads, ONE_EPOCH, __ATOMIC_SEQ_CST);
}

uint64_t instr_modules_epoch(void)
{
    uint64_t now = __atomic_load_n(&unloads, __ATOMIC_ACQUIRE);
    return unloads_are_announced && now % ONE_EPOCH == 0 ? now : 0;
}

bool instr_module_is_loaded(struct instr_module *module, uint64_t epoch)
{
    if (module->permanent ||
        (epoch && __atomic_load_n(&module->seen_in_epoch, __ATOMIC_RELAXED) == epoch))
        return true;
    bool loaded = instr_loader_still_has(&module->image);
    if (epoch || !loaded)
        __atomic_store_n(&module->seen_in_epoch, loaded ? epoch : 0, __ATOMIC_RELAXED);
    return loaded;
}

size_t instr_modules_count(void)
{
    return __atomic_load_n(&module_count, __ATOMIC_RELAXED);
}

const struct instr_module *instr_module_numbered(size_t number)
{
    return __atomic_load_n(&modules[number].ready, __ATOMIC_ACQUIRE) ? &modules[number] : NULL;
}

static const struct instr_module *find_same_file(const struct instr_module *module)
{
    for (size_t i = 0, count = instr_modules_count(); i < count; i++) {
        const struct instr_module *other = instr_module_numbered(i);
        if (other && strcmp(other->path, module->path) == 0 &&
            memcmp(other->image.build_id, module->image.build_id, INSTR_MAX_BUILD_ID) == 0)
            return other;
    }
    return NULL;
}

/* Room that another thread has reserved after stays taken. */
static void give_back(size_t start, size_t room, size_t needed)
{
    size_t end = start + room;
    __atomic_compare_exchange_n(&paths_used, &end, start + needed, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
}

/* Returns the room that it took, or 0. Most paths are short, and a team of threads meets a library
 * all at once: with PATH_MAX for each, they would use everything up. */
static size_t store_path(const struct instr_image *image, uintptr_t name, size_t *start)
{
    for (size_t room = SHORT_PATH; reserve(&paths_used, room, sizeof paths, start);
         room = PATH_MAX) {
        instr_loader_path(image, name, paths + *start, room);
        if (room == PATH_MAX || strlen(paths + *start) + 1 < room)
            return room;
        give_back(*start, room, 0);
    }
    return 0;
}

static struct instr_module *record(const struct instr_image *image, uintptr_t name)
{
    size_t start, number, room = store_path(image, name, &start);
    if (!room || !reserve(&module_count, 1, INSTR_MAX_MODULES, &number))
        return NULL;
    struct instr_module *module = &modules[number];
    module->image = *image;
    module->path = paths + start;
    module->permanent = instr_loader_is_permanent(image);
    const struct instr_module *same = find_same_file(module);
    module->id = same ? same->id : (int64_t)number + 1;
    module->path = same ? same->path : module->path;
    give_back(start, room, same ? 0 : strlen(module->path) + 1);
    __atomic_store_n(&module->ready, true, __ATOMIC_RELEASE);
    return module;
}

__attribute__((noinline)) static struct instr_module *discover(uintptr_t address)
{
    if (instr_modules_count() == INSTR_MAX_MODULES ||
        __atomic_load_n(&paths_used, __ATOMIC_RELAXED) + PATH_MAX > sizeof paths)
        return NULL;
    uint64_t page = address / 4096;
    uint64_t *stray = &stray_pages[page % STRAY_PAGES];
    uint64_t finding = page ^ __atomic_load_n(&unloads, __ATOMIC_RELAXED) * 0x9e3779b97f4a7c15u;
    struct instr_image image = {0};
    uintptr_t name;
    if (instr_loader_find(address, __atomic_load_n(stray, __ATOMIC_RELAXED) != finding, &image,
                          &name))
        return record(&image, name);
    if (page < image.code_low / 4096 || page > image.code_high / 4096)
        __atomic_store_n(stray, finding, __ATOMIC_RELAXED);
    return NULL;
}

struct instr_module *instr_module_at(uintptr_t address, uint64_t epoch)
{
    for (size_t i = 0, count = instr_modules_count(); i < count; i++)
        if (instr_module_numbered(i) && instr_module_has(&modules[i], address) &&
            instr_module_is_loaded(&modules[i], epoch))
            return &modules[i];
    return discover(address);
}

bool instr_module_known_at(uintptr_t address)
{
    for (size_t i = 0, count = instr_modules_count(); i < count; i++)
        if (instr_module_numbered(i) && instr_module_has(&modules[i], address))
            return true;
    return false;
}

bool instr_modules_start(void)
{
    /* The loader's start calls dlclose, which shows whether the layer's is the one in use. */
    uint64_t before = __atomic_load_n(&unloads, __ATOMIC_RELAXED);
    struct instr_image program;
    bool found = instr_loader_start(&program);
    unloads_are_announced = __atomic_load_n(&unloads, __ATOMIC_RELAXED) != before;
    return found && record(&program, 0);
}

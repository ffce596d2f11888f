/* An OTF2 archive: its files, and all definitions but those of communicators. */
#include "export/otf2/archive.h"

#include "base/error.h"
#include "store/memory.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *failure;

/* The library reports each failure here, so its results need no checks. */
static OTF2_ErrorCode note_failure(void *user, const char *file, uint64_t line,
                                   const char *function, OTF2_ErrorCode code, const char *format,
                                   va_list arguments)
{
    (void)user, (void)file, (void)line, (void)function;
    if (code > OTF2_SUCCESS && !failure) {
        char *detail = must_vformat(format ? format : "", arguments);
        failure = memory_format("%s (%s)", OTF2_Error_GetDescription(code), detail);
        free(detail);
    }
    return code;
}

static OTF2_FlushType always_flush(void *user, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    (void)user, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

OTF2_StringRef archive_string(struct archive *self, const char *text)
{
    size_t known = self->strings.count;
    OTF2_StringRef ref = (OTF2_StringRef)keyset_add(&self->strings, &(int64_t){string_id(text)});
    if (ref == known)
        OTF2_GlobalDefWriter_WriteString(self->definitions, ref, name_safe_kept(text));
    return ref;
}

static void define_system_tree(struct archive *self)
{
    OTF2_GlobalDefWriter *writer = self->definitions;
    const struct profile_run *run = self->calls->job.run;
    struct keyset hosts = {.width = 1};
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, archive_string(self, "machine"),
                                             archive_string(self, "machine"),
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writer, 0, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    for (int rank = 0; rank < run->ranks; rank++) {
        const char *host = *run->rank[rank].host ? run->rank[rank].host : "[unknown host]";
        size_t known = hosts.count;
        uint32_t node = 1 + (uint32_t)keyset_add(&hosts, &(int64_t){string_id(host)});
        if (hosts.count > known) {
            OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, node, archive_string(self, host),
                                                     archive_string(self, "node"), 0);
            OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writer, node,
                                                           OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
        }
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, (uint32_t)rank, archive_string(self, memory_format("MPI Rank %d", rank)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, node, OTF2_UNDEFINED_LOCATION_GROUP);
    }
    keyset_clear(&hosts);
    for (size_t i = 0; i < self->location_count; i++) {
        const struct location *location = &self->locations[i];
        OTF2_GlobalDefWriter_WriteLocation(
            writer, location_ref(location->rank, location->thread),
            archive_string(self, memory_format("thread %" PRId64, location->thread)),
            OTF2_LOCATION_TYPE_CPU_THREAD, location->events, (uint32_t)location->rank);
    }
}

static void define_code(struct archive *self)
{
    OTF2_GlobalDefWriter *writer = self->definitions;
    OTF2_StringRef empty = archive_string(self, "");
    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_MPI, archive_string(self, "MPI"),
                                       OTF2_PARADIGM_CLASS_PROCESS);
    OTF2_GlobalDefWriter_WriteAttribute(
        writer, SITE_ATTRIBUTE, archive_string(self, "SOURCE_CODE_LOCATION"),
        archive_string(self, "Where MPI was called"), OTF2_TYPE_SOURCE_CODE_LOCATION);
    for (uint32_t i = 0; i < self->sites.count; i++) {
        const int64_t *site = keyset_key(&self->sites, i);
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(
            writer, i, archive_string(self, string_text(site[0])), (uint32_t)site[1]);
    }
    for (uint32_t i = 0; i < groups_count(&self->regions); i++) {
        const int64_t *key = groups_key(&self->regions, i);
        OTF2_StringRef name = archive_string(self, string_text(key[0]));
        OTF2_GlobalDefWriter_WriteRegion(writer, i, name, name, empty,
                                         *(OTF2_RegionRole *)groups_at(&self->regions, i),
                                         (OTF2_Paradigm)key[1], OTF2_REGION_FLAG_NONE, empty, 0, 0);
    }
}

/* Readers expect a file of definitions for each location, though it has none. */
static void write_definitions(struct archive *self)
{
    OTF2_Archive_OpenDefFiles(self->handle);
    for (size_t i = 0; i < self->location_count && !failure; i++) {
        OTF2_LocationRef location =
            location_ref(self->locations[i].rank, self->locations[i].thread);
        OTF2_Archive_CloseDefWriter(self->handle,
                                    OTF2_Archive_GetDefWriter(self->handle, location));
    }
    OTF2_Archive_CloseDefFiles(self->handle);
    if (failure || !(self->definitions = OTF2_Archive_GetGlobalDefWriter(self->handle)))
        return;
    OTF2_GlobalDefWriter_WriteClockProperties(self->definitions, 1000000000, 0,
                                              (uint64_t)self->last_time + 1,
                                              (uint64_t)self->calls->job.run->start_unix_ns);
    define_system_tree(self);
    define_code(self);
    archive_define_communicators(self);
}

static void write_archive(struct archive *self, const struct export_request *request)
{
    static const OTF2_FlushCallbacks flushing = {always_flush};
    OTF2_Archive_SetFlushCallbacks(self->handle, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(self->handle);
    OTF2_Archive_SetCreator(self->handle, PACKAGE_STRING);
    OTF2_Archive_SetDescription(
        self->handle,
        name_safe_kept(memory_format("%.1000s: %s. MPI calls: %s.",
                                     profile_info(request->run, "command"), export_summary(request),
                                     self->calls->basis ? self->calls->basis : "none recorded")));
    archive_gather_communicators(self);
    OTF2_Archive_OpenEvtFiles(self->handle);
    size_t chosen = 0;
    for (int rank = 0; rank < self->calls->job.run->ranks && !failure; rank++) {
        bool is_chosen = chosen < request->rank_count && request->ranks[chosen] == rank;
        chosen += is_chosen;
        archive_write_rank(self, rank, is_chosen);
    }
    OTF2_Archive_CloseEvtFiles(self->handle);
    write_definitions(self);
}

int export_otf2(const struct export_request *request, const char *folder)
{
    struct export_calls calls;
    int status = export_calls_load(request, &calls);
    /* One definition lists all ranks, and must fit in a chunk. */
    double chunk = fmin(OTF2_CHUNK_SIZE_MIN + 10.0 * calls.job.run->ranks, OTF2_CHUNK_SIZE_MAX);
    struct archive self = {.calls = &calls,
                           .strings = {.width = 1},
                           .sites = {.width = 2},
                           .regions = GROUPS_OF(OTF2_RegionRole, 2),
                           .communicators = GROUPS_OF(struct communicator, 1),
                           .positions = GROUPS_OF(int64_t, 2)};
    OTF2_Error_RegisterCallback(note_failure, NULL);
    if (status == 0)
        self.handle =
            OTF2_Archive_Open(folder, OTF2_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                              (uint64_t)chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (self.handle) {
        write_archive(&self, request);
        OTF2_Archive_Close(self.handle);
    }
    if (status == 0 && (failure || !self.handle))
        status = instr_fail(INSTR_ESYSTEM, "cannot write in %s: %s", folder,
                            failure ? failure : "libotf2 gives no reason");
    archive_clear_communicators(&self);
    keyset_clear(&self.strings);
    keyset_clear(&self.sites);
    groups_clear(&self.regions);
    free(self.locations);
    export_calls_clear(&calls);
    return status;
}

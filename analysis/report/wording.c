#include "report/wording.h"

#include "present/labels.h"
#include "present/names.h"
#include "present/units.h"
#include "profile/profile.h"
#include "report/memory_wording.h"
#include "schema/files.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

static bool is(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

static const char *ranks_text(const struct rank_list *list, bool capital)
{
    if (!list->count)
        return capital ? "Ranks" : "ranks";
    return memory_format("%cank%s %s", capital ? 'R' : 'r', plural((double)list->count),
                         units_ranks(list->ranks, list->count).text);
}

static const char *verb_ending(const struct rank_list *list)
{
    return list->count == 1 ? "s" : "";
}

static const char *time_text(double ns)
{
    return string_keep(units_seconds(ns / 1e9).text);
}

static const char *site_text(const struct call_site *site)
{
    if (!site->mpi_function)
        return "MPI";
    if (site->line && site->file)
        return memory_format("%s at %s:%d", site->mpi_function, name_of_file(site->file),
                             site->line);
    return site->caller
               ? memory_format("%s in %s", site->mpi_function, name_brief_kept(site->caller))
               : site->mpi_function;
}

/* For a finding whose first figure is the part of its cost at its site. */
static const char *sites_text(const struct finding *finding)
{
    return memory_format("%s%s", site_text(&finding->site),
                         finding->figures[0] < 0.8 ? " and elsewhere" : "");
}

static const char *function_text(const struct finding *finding)
{
    /* The same sentence may name the site's caller, which may be an overload of it. */
    struct label labels[] = {{finding->function}, {finding->site.caller}};
    labels_tell_apart(labels, finding->site.caller ? 2 : 1);
    const char *name = label_text(&labels[0]);
    bool has_own_line =
        finding->line && finding->file &&
        (finding->line != finding->site.line || finding->file != finding->site.file);
    return has_own_line
               ? memory_format("%s (%s:%d)", name, name_of_file(finding->file), finding->line)
               : name;
}

static const char *word_lateness(const struct finding *finding)
{
    const struct rank_list *ranks = &finding->ranks;
    const char *variant = finding->variant,
               *they = ranks->count == 1 || finding->figures[1] == 1 ? "it" : "they";
    const char *ending = *they == 'i' ? "s" : "";
    const char *where =
        finding->site.mpi_function ? memory_format(" in %s", sites_text(finding)) : "";
    const char *state = is(variant, "blocked")  ? " asleep or blocked"
                        : is(variant, "kernel") ? " in the kernel, called from"
                                                : "";
    if (is(finding->kind, "lock_contention"))
        return memory_format("Ranks wait%s for a lock that %s hold%s%s%s. Do less while it is "
                             "held, or lock it shared.",
                             where, ranks_text(ranks, false), verb_ending(ranks),
                             finding->function ? " during " : "",
                             finding->function ? function_text(finding) : "");
    if (finding->subject && *finding->subject)
        return memory_format("The other programs wait%s for %s (%s), which takes longer%s%s. Give "
                             "%s more of the ranks, or make it cheaper.",
                             where, finding->subject, ranks_text(ranks, false),
                             finding->function ? " in " : "",
                             finding->function ? function_text(finding) : "", finding->subject);
    const char *who =
        finding->figures[1] == 1
            ? memory_format(
                  "%s take turns to be late, and the others wait%s. The late one spends longer",
                  ranks_text(ranks, true), where)
            : memory_format("Other ranks wait for %s%s, because %s spend%s longer",
                            ranks_text(ranks, false), where, they, ending);
    if (finding->function)
        return memory_format(
            "%s%s %s%s. %s", who, state, is(variant, "kernel") ? "" : "in ", function_text(finding),
            is(variant, "computing")
                ? "Divide that work evenly, or make it cheaper."
                : "Do less of that, share it among the ranks, or overlap it with their work.");
    return memory_format(
        "%s outside MPI. %s", who,
        is(variant, "spread")
            ? "No function stands out, so divide the data or the tasks more evenly."
            : "The samples are too few to name a function: run for longer, or with "
              "INSTR_SAMPLE=1000Hz.");
}

static const char *word_team(const struct finding *finding)
{
    const char *where = finding->function ? function_text(finding) : "code without a name";
    const char *idle = time_text(finding->figures[1]);
    double threads = finding->figures[0];
    if (is(finding->kind, "serial_section"))
        return memory_format("One thread of %.0f runs %s outside any parallel region, and the rest "
                             "of its team idles for about %s in all. Run it in parallel, or use "
                             "more ranks with fewer threads.",
                             threads, where, idle);
    if (is(finding->kind, "lock_contention"))
        return memory_format("Threads wait for a lock or a critical section in %s, for about %s in "
                             "all. Do less while it is held, or give each thread data of its own.",
                             where, idle);
    return memory_format(
        "Teams of %.0f threads idle in the parallel region in %s, for about %s in all. %s", threads,
        where, idle,
        finding->figures[2] >= 0.5
            ? "Some threads have more to do: divide the work evenly, or try schedule(dynamic)."
            : "Their total work is alike, so they are late in turn, as after a lock, or the "
              "runtime takes the time: "
              "use fewer barriers, and larger regions, chunks or tasks.");
}

static const char *word_slow_host(const struct finding *finding)
{
    enum { HOSTS_NAMED = 3 };
    double hosts = finding->figures[0];
    return memory_format(
        "On host%s %s%s, %s spend%s %s outside MPI against %s elsewhere, and the others wait. "
        "Unless "
        "that is extra work, check %s clock speed, memory and other processes, or run without %s.",
        plural(hosts), finding->subject,
        hosts > HOSTS_NAMED ? memory_format(" and %.0f more", hosts - HOSTS_NAMED) : "",
        ranks_text(&finding->ranks, false), verb_ending(&finding->ranks),
        time_text(finding->figures[1]), time_text(finding->figures[2]),
        hosts == 1 ? "its" : "their", hosts == 1 ? "it" : "them");
}

static const char *word_placement(const struct finding *finding)
{
    const char *variant = finding->variant, *what, *example, *cure;
    double first = finding->figures[0], second = finding->figures[1], third = finding->figures[2];
    if (is(variant, "crowded")) {
        what = "CPUs are shared";
        example = memory_format(
            "%.0f busy %s share %.0f CPU%s%s", first,
            first <= (double)finding->ranks.count ? "ranks" : "threads", second, plural(second),
            third > 0 ? memory_format(" while %.0f more %s idle", third, third == 1 ? "is" : "are")
                      : "");
        cure = "Start fewer ranks or threads on a host, or bind each rank to cores of its own";
    } else if (is(variant, "colliding") || is(variant, "migrating")) {
        what = "Ranks are not bound to cores";
        example =
            is(variant, "colliding")
                ? memory_format("rank %.0f is kept off its CPU for %s of the run, by other ranks "
                                "or other processes",
                                first, units_percent(second).text)
                : memory_format(
                      "rank %.0f moves to another CPU %.0f times, and leaves its caches behind",
                      first, second);
        cure = "Bind them with the launcher, or with `instr run --pin auto`";
    } else if (is(variant, "siblings")) {
        what = "Cores are shared while others are idle";
        example =
            memory_format("%.0f busy threads have %.0f of the %.0f cores", first, second, third);
        cure = "Bind to cores rather than to hardware threads";
    } else if (is(variant, "spanning")) {
        what = "Memory may be remote, as the binding spans NUMA nodes";
        example = memory_format("rank %.0f may run in %.0f of them", first, second);
        cure = "Bind each rank within one NUMA node, for instance with INSTR_PIN=numa";
    } else if (is(variant, "idle")) {
        what = "Cores are left idle";
        example = memory_format("%.0f of %.0f cores have work", first, second);
        cure = "Start more ranks or threads on each host, unless memory forbids it";
    } else {
        what = "Other processes, or a hypervisor, take the CPUs";
        example = memory_format("rank %.0f is kept off its CPU for %s of the run", first,
                                units_percent(second).text);
        cure = "Run on cores that nothing else uses";
    }
    return memory_format("%s (%s): on %s, %s. %s.", what, ranks_text(&finding->ranks, false),
                         finding->subject, example, cure);
}

static const char *word_calls(const struct finding *finding)
{
    const char *site = site_text(&finding->site),
               *alone = finding->figures[0] < 0.8 ? " alone" : "";
    const char *calls = string_keep(units_count(finding->figures[1]).text);
    const char *size = finding->figures[2] > 0
                           ? memory_format(", for %s each on average",
                                           units_bytes(round(finding->figures[2])).text)
                           : "";
    if (is(finding->kind, "small_messages"))
        return memory_format("Small messages cost time by their number: %s%s is called %s times%s. "
                             "Gather them into fewer, larger ones.",
                             site, alone, calls, size);
    if (is(finding->kind, "polling"))
        return memory_format("%s test%s for messages between pieces of other work, mostly in vain: "
                             "%s%s is called %s times. Test less often.",
                             ranks_text(&finding->ranks, true), verb_ending(&finding->ranks), site,
                             alone, calls);
    if (is(finding->kind, "repeated_setup"))
        return memory_format("Communicators or windows are made and freed again and again: %s%s is "
                             "called %s times. Make them once, and keep them.",
                             site, alone, calls);
    if (is(finding->kind, "io"))
        return memory_format("File access through MPI takes long: %s%s is called %s times%s. %s",
                             site, alone, calls, size,
                             strstr(site, "MPI_File_sync") ? "Sync less often."
                             : *size ? "Move less data, or move it in larger, collective requests."
                                     : "Open, close and resize files less often.");
    if (!finding->site.mpi_function)
        return "MPI calls take long without waiting for another rank. Run with the mpi plugin to "
               "see which.";
    return memory_format("Moving data takes long, even when no rank is late: %s%s is called %s "
                         "times%s. Send less, overlap it with work, or "
                         "place ranks that talk much on one host.",
                         site, alone, calls, size);
}

static const char *place_text(const struct finding *finding)
{
    return finding->function ? function_text(finding) : "code that has no name";
}

static const char *word_files(const struct finding *finding)
{
    const char *variant = finding->variant;
    bool is_by_few = finding->subject && *finding->subject;
    const char *part = string_keep(units_percent(finding->figures[0]).text);
    const char *why =
        is(variant, "syncs")
            ? memory_format(" Waiting for the disk to sync is %s of that: sync less often.", part)
        : is(variant, "opens")
            ? memory_format(
                  " Opening, closing and looking up files is %s of that: use fewer files, "
                  "and keep them open.",
                  part)
        : is(variant, "formatting")
            ? memory_format(" Converting to or from text is %s of that: use a binary format.", part)
        : finding->figures[1] > 0 || is_by_few
            ? ""
            : " Move less data, do so less often, or overlap it with work.";
    const char *small =
        finding->figures[1] > 0
            ? memory_format(" Requests are small, %s of %s on average: gather them in a buffer of "
                            "1 MiB or more.",
                            units_count(finding->figures[1]).text,
                            units_bytes(round(finding->figures[2])).text)
            : "";
    return memory_format("%s spend%s long on files in %s.%s%s%s", ranks_text(&finding->ranks, true),
                         verb_ending(&finding->ranks), place_text(finding), why, small,
                         is_by_few ? " The other ranks take no part: let each read or write "
                                     "its own share, as with MPI-IO."
                                   : "");
}

static const char *word_page_faults(const struct finding *finding)
{
    return memory_format(
        "Memory is given back to the kernel and faulted in again%s. About %s of that time is in "
        "%s. %s",
        finding->figures[1] > 0
            ? memory_format(", with %s page faults in all", units_count(finding->figures[1]).text)
            : "",
        units_percent(finding->function ? finding->figures[0] : 1).text, place_text(finding),
        is(finding->variant, "mapped") ? "Map the memory or the file once, and keep it."
                                       : "Reuse the buffers, or make malloc keep them: run with "
                                         "MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_MAX_=0.");
}

static const char *word_blocked(const struct finding *finding)
{
    const char *variant = finding->variant;
    return memory_format(
        "%s stand%s idle in %s, %s", ranks_text(&finding->ranks, true),
        verb_ending(&finding->ranks), place_text(finding),
        is(variant, "sleep") ? "asleep. Sleep less, or wait for the event itself."
        : is(variant, "fault")
            ? "waiting for pages of memory. They come from swap or a mapped file, or another "
              "thread is mapping memory: use less of it, or read files ahead."
            : "waiting for a device, a pipe, a socket or another thread. Overlap that with work.");
}

static const char *word_unmeasured(const struct finding *finding)
{
    if (is(finding->variant, "bypassed"))
        return "Samples show MPI calls that went past instr, so their counts, waiting and the "
               "efficiencies are not known. That happens to "
               "code that is loaded with RTLD_DEEPBIND, or that calls PMPI_ functions.";
    if (is(finding->variant, "threads"))
        return memory_format("%s of CPU time is in no measured thread, and so in no call path. "
                             "instr misses threads that the C library starts for "
                             "timers and asynchronous I/O, and those made by clone or under "
                             "RTLD_DEEPBIND; one that marks a region is measured from then on.",
                             time_text(finding->figures[0]));
    return memory_format(
        "It is not known whether the time in %s is waiting or transfer, as %s", sites_text(finding),
        is(finding->variant, "no_plugin")
            ? "the waits plugin was off. Run again with it."
            : "those calls could not be matched with their partners'. Check that every rank loads "
              "instr and that the hosts' "
              "clocks agree, or measure a shorter part of the run with MPI_Pcontrol.");
}

static const char *word_incomplete(const struct profile_run *run)
{
    static const struct {
        const char *state, *phrase;
    } endings[] = {
        {"aborted", "called MPI_Abort"},     {"exited", "exited without MPI_Finalize"},
        {"killed", "died or got killed"},    {"running", "had not ended yet"},
        {"truncated", "could not write on"}, {"missing", "left no file"},
        {"damaged", "left a damaged file"},
    };
    const char *story = "";
    bool has_cut = false;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct rank_list ranks = {0};
        for (int rank = 0; rank < run->ranks; rank++)
            if (is(run->rank[rank].state, endings[i].state)) {
                rank_list_add(&ranks, rank);
                has_cut |= run->rank[rank].measured;
            }
        if (ranks.count)
            story = memory_format("%s%s%s %s", story, *story ? "; " : "", ranks_text(&ranks, false),
                                  endings[i].phrase);
        rank_list_clear(&ranks);
    }
    return memory_format(
        "The run is incomplete: %s.%s%s", story,
        run->ranks_measured < run->ranks
            ? " Figures cover only the other ranks: check that all load instr, and that "
              "every node's files are in the run's folder."
            : "",
        has_cut ? " A rank's figures reach only to its last flush." : "");
}

static const char *word_gap(const struct finding *finding)
{
    const char *share = string_keep(units_percent(finding->figures[0]).text);
    if (is(finding->variant, "nameless"))
        return memory_format("%s of the samples are in %s.", share, finding->subject);
    if (is(finding->variant, "full_table"))
        return memory_format("There was no room for every row of %s. Totals are exact, but %s of "
                             "the time is in folded rows; measure a part "
                             "of the run with MPI_Pcontrol to see it.",
                             finding->subject, share);
    return memory_format("%s of the samples have an incomplete call stack, so callers' totals are "
                         "too low. Build with -fasynchronous-unwind-tables.",
                         share);
}

static const char *word(profile *run, const struct finding *finding)
{
    static const char *const lateness[] = {"late_", "lock_contention", "load_imbalance", NULL};
    static const char *const calls[] = {"small_messages", "polling", "repeated_setup", "io",
                                        "transfer",       NULL};
    const char *kind = finding->kind;
    if (is(finding->variant, "team"))
        return word_team(finding);
    if (finding->evidence == EVIDENCE_MEMORY)
        return wording_of_memory(run, finding);
    if (string_starts_with_any(kind, lateness))
        return word_lateness(finding);
    if (is(kind, "io") && !is(finding->variant, "calls"))
        return word_files(finding);
    if (string_starts_with_any(kind, calls))
        return word_calls(finding);
    if (is(kind, "suspended"))
        return memory_format("%s stood still for %s%s, stopped by a signal or frozen, as under "
                             "gang scheduling or a debugger. That is no fault of the code.",
                             ranks_text(&finding->ranks, true),
                             finding->ranks.count > 1 ? "up to " : "",
                             time_text(finding->figures[0]));
    return is(kind, "slow_host")      ? word_slow_host(finding)
           : is(kind, "placement")    ? word_placement(finding)
           : is(kind, "page_faults")  ? word_page_faults(finding)
           : is(kind, "blocked")      ? word_blocked(finding)
           : is(kind, "unmeasured")   ? word_unmeasured(finding)
           : is(kind, "incomplete")   ? word_incomplete(profile_run(run))
           : is(kind, "data_quality") ? word_gap(finding)
           : is(kind, "overhead")
               ? "instr itself takes much time, as the program makes very many calls or regions. "
                 "Without instr the run is shorter by about that."
           : is(kind, "unexplained")
               ? "Ranks wait, but the kept windows do not show what for: the waits are rare, or "
                 "they go round in a circle, as among ranks that work in turn. Compare the ranks, "
                 "or measure a shorter part of the run with MPI_Pcontrol."
               : finding->text;
}

const char *wording_of_finding(profile *run, const struct finding *finding)
{
    if (!*finding->variant)
        return finding->text;
    if (!finding->pinning)
        return word(run, finding);
    return memory_format(
        "%s INSTR_PIN=%s chose these CPUs, and may be the cause: compare with a run without it.",
        word(run, finding), finding->pinning);
}

/* As a shell reads it. */
static const char *quoted(const char *word)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+:.,/@=";
    if (*word && !word[strspn(word, plain)])
        return word;
    const char *text = "";
    for (size_t length; *word; word += length + (word[length] == '\'')) {
        length = strcspn(word, "'");
        text = memory_format("%s%.*s%s", text, (int)length, word, word[length] ? "'\\''" : "");
    }
    return memory_format("'%s'", text);
}

const char *wording_of_paths(const struct profile_run *run)
{
    char *words = NULL;
    for (const char **part = run->parts; *part; part++)
        must_append(&words, "%s%s", words ? " " : "", quoted(*part));
    const char *kept = string_keep(words);
    free(words);
    return kept;
}

const char *wording_of_next(profile *run, const struct finding *finding)
{
    static const char *const options[EVIDENCE_COUNT] = {
        [EVIDENCE_SITE] = "--mpi-paths",     [EVIDENCE_SIZES] = "--sizes",
        [EVIDENCE_FUNCTION] = "--functions", [EVIDENCE_RANKS] = "--ranks",
        [EVIDENCE_PLACEMENT] = "--ranks",    [EVIDENCE_OPEN_CALLS] = "--positions",
        [EVIDENCE_QUALITY] = "--quality",    [EVIDENCE_LOSSES] = "--losses",
        [EVIDENCE_MEMORY] = "--memory",      [EVIDENCE_PARALLEL_REGIONS] = "--parallel-regions"};
    const char *option = is(finding->variant, "bypassed") ? "--tree" : options[finding->evidence];
    bool is_of_work = is(finding->variant, "computing") || is(finding->variant, "kernel") ||
                      is(finding->variant, "blocked") ||
                      (is(finding->variant, "team") && finding->evidence == EVIDENCE_FUNCTION);
    bool is_file_access = is(finding->kind, "io");
    if (is_file_access && (is(finding->variant, "calls") || profile_schema(run, TABLE_IO_REQUESTS)))
        option = "--files";
    else if ((is_of_work || is_file_access || is(finding->kind, "page_faults") ||
              is(finding->kind, "blocked")) &&
             finding->function && finding->ranks.count)
        option = memory_format("--rank %d --callers %s", finding->ranks.ranks[0],
                               quoted(name_brief_kept(finding->function)));
    return memory_format("instr report %s %s", wording_of_paths(profile_run(run)), option);
}

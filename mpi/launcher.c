#include "launcher.h"

#include "util/launch_variables.h"
#include "util/read_file.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static const char *text_of(const char *variable)
{
    const char *text = getenv(variable);
    return text ? text : "";
}

bool instr_mpi_launcher_says_first(void)
{
    return launched_rank() <= 0;
}

/* ---- The rank's place on its node ---- */

/* Slurm lists every node's tasks, as in "4(x2),3". */
static int slurm_tasks_on_node(void)
{
    int node = number_of("SLURM_NODEID");
    const char *list = text_of("SLURM_STEP_TASKS_PER_NODE");
    while (node >= 0 && *list) {
        char *end;
        long tasks = strtol(list, &end, 10);
        long nodes = strncmp(end, "(x", 2) == 0 ? strtol(end + 2, &end, 10) : 1;
        if (node < nodes)
            return (int)tasks;
        list = strchr(end, ',');
        if (!list)
            break;
        list++;
        node -= (int)nodes;
    }
    return -1;
}

static bool place_on_node(struct instr_layer_launch *launch, int rank, int ranks)
{
    bool sensible = rank >= 0 && rank < ranks && ranks <= launch->ranks;
    launch->node_rank = sensible ? rank : -1;
    launch->node_ranks = sensible ? ranks : -1;
    return sensible;
}

/* Under another launcher, Slurm's variables describe that launcher's daemon. */
static bool is_slurm_task(const struct instr_layer_launch *launch)
{
    return number_of("SLURM_STEP_NUM_TASKS") == launch->ranks &&
           number_of("SLURM_PROCID") == launch->rank;
}

static void find_place_on_node(struct instr_layer_launch *launch)
{
    static const char *const variables[][2] = {
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
        {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    };
    if (launch->ranks == 1 && place_on_node(launch, 0, 1))
        return;
    for (size_t i = 0; i < LENGTH(variables); i++)
        if (place_on_node(launch, number_of(variables[i][0]), number_of(variables[i][1])))
            return;
    if (is_slurm_task(launch))
        place_on_node(launch, number_of("SLURM_LOCALID"), slurm_tasks_on_node());
}

/* ---- The launch's key ---- */

static void read_process_file(pid_t pid, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    read_text(path, text, size);
}

enum process_field { STAT_PARENT = 4, STAT_START_TIME = 22 };

/* 0 if it is not known. */
static unsigned long long process_stat(pid_t pid, enum process_field field)
{
    char text[1024];
    read_process_file(pid, "stat", text, sizeof text);
    int64_t value = stat_field(text, field);
    return value == INSTR_NOT_MEASURED ? 0 : (unsigned long long)value;
}

static const char *option_value(const char *words, size_t length, const char *option)
{
    for (const char *word = words; word < words + length; word += strlen(word) + 1)
        if (strcmp(word, option) == 0 && word + strlen(word) < words + length)
            return word + strlen(word) + 1;
    return NULL;
}

/* Hydra's proxies, one above each node's ranks, all name mpiexec's address. As a later launch may
 * get the same port, add what else the ranks share: the batch job, and on one node the proxy. */
static bool hydra_key(const struct instr_layer_launch *launch, char *key)
{
    enum { MAX_ANCESTORS = 32 };
    pid_t pid = getppid();
    for (int i = 0; i < MAX_ANCESTORS && pid > 0; i++) {
        char words[4096] = "";
        read_process_file(pid, "cmdline", words, sizeof words);
        const char *port = option_value(words, sizeof words - 1, "--control-port");
        const char *world = option_value(words, sizeof words - 1, "--pgid");
        if (port) {
            bool one_node = launch->node_ranks == launch->ranks;
            snprintf(key, INSTR_MPI_KEY_SIZE, "hydra-%.200s-%.20s-%.40s%.40s%.40s-%llu", port,
                     world ? world : "", text_of("SLURM_JOB_ID"), text_of("PBS_JOBID"),
                     text_of("LSB_JOBID"), one_node ? process_stat(pid, STAT_START_TIME) : 0);
            return true;
        }
        pid = (pid_t)process_stat(pid, STAT_PARENT);
    }
    return false;
}

/* Intel's variant of Hydra has no such option, but gives each launch an id. */
static bool intel_key(char *key)
{
    snprintf(key, INSTR_MPI_KEY_SIZE, "intel-%.256s", text_of("I_MPI_HYDRA_UUID"));
    return *text_of("I_MPI_HYDRA_UUID");
}

/* The namespace tells a launch's worlds apart, and Open MPI's random key its launches. */
static bool pmix_key(char *key)
{
    const char *world = text_of("PMIX_NAMESPACE");
    const char *random = text_of("OMPI_MCA_orte_precondition_transports");
    snprintf(key, INSTR_MPI_KEY_SIZE, "pmix-%.256s-%.64s-%.20s", world, random,
             text_of("SLURM_RESTART_COUNT"));
    return *world || *random;
}

static bool slurm_key(const struct instr_layer_launch *launch, char *key)
{
    snprintf(key, INSTR_MPI_KEY_SIZE, "slurm-%d.%d-%.20s", number_of("SLURM_JOB_ID"),
             number_of("SLURM_STEP_ID"), text_of("SLURM_RESTART_COUNT"));
    return is_slurm_task(launch) && number_of("SLURM_JOB_ID") >= 0;
}

static bool application_id_key(char *key)
{
    /* A Flux job's id is unique only within its instance, and each batch job is one. */
    static const char *const variables[] = {"PALS_APID", "ALPS_APP_ID", "FLUX_JOB_ID_PATH",
                                            "FLUX_JOB_ID"};
    for (size_t i = 0; i < LENGTH(variables); i++)
        if (*text_of(variables[i]))
            return snprintf(key, INSTR_MPI_KEY_SIZE, "%s-%.256s", variables[i],
                            text_of(variables[i])) > 0;
    return false;
}

/* A world of one has nobody to agree with. */
static bool own_key(char *key)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return snprintf(key, INSTR_MPI_KEY_SIZE, "alone-%d-%lld.%09ld", (int)getpid(),
                    (long long)now.tv_sec, now.tv_nsec) > 0;
}

static bool find_key(const struct instr_layer_launch *launch, char *key)
{
    if (launch->ranks == 1)
        return own_key(key);
    if (getenv("MPI_LOCALRANKID") && (intel_key(key) || hydra_key(launch, key)))
        return true;
    return pmix_key(key) || application_id_key(key) || slurm_key(launch, key);
}

void instr_mpi_launcher_describe(struct instr_layer_launch *launch, char key[INSTR_MPI_KEY_SIZE])
{
    find_place_on_node(launch);
    launch->key = find_key(launch, key) ? key : NULL;
}

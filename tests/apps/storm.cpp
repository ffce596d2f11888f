// Threads that load and unload, throw, allocate, exit, fork, run commands and sleep, all at once.
// Usage: storm SECONDS LIBRARY LIBRARY
#define OMPI_SKIP_MPICXX
#include "sampled.h"

#include <atomic>
#include <cerrno>
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace
{

std::atomic<long> constructed, destroyed;
std::atomic<bool> calm;

struct Counted {
    Counted()
    {
        constructed++;
    }
    ~Counted()
    {
        destroyed++;
    }
};

void load_and_unload(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    REQUIRE(library);
    reinterpret_cast<void (*)(long)>(dlsym(library, "enter_library"))(100);
    REQUIRE(dlclose(library) == 0);
}

__attribute__((noinline)) void throw_from(int depth)
{
    Counted counted;
    if (depth > 0)
        throw_from(depth - 1);
    else if (depth == 0)
        throw std::runtime_error(std::string(100, 'x'));
}

void throw_and_catch()
{
    try {
        throw_from(8);
        REQUIRE(!"thrown");
    } catch (const std::runtime_error &) {
    }
}

void allocate()
{
    std::vector<std::string> blocks;
    for (int i = 0; i < 100; i++)
        blocks.emplace_back(16 << i % 15, 'x');
}

void *exit_early(void *)
{
    Counted counted;
    throw_and_catch();
    pthread_exit(nullptr);
}

void run_short_thread()
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, nullptr, exit_early, nullptr) == 0);
    pthread_join(thread, nullptr);
}

void fork_and_wait()
{
    pid_t child = fork();
    if (child == 0)
        _exit(5);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5);
}

void run_command()
{
    REQUIRE(WEXITSTATUS(system("exit 3")) == 3);
}

void sleep_without_retry()
{
    struct timespec moment = {0, 20000};
    errno = ENOTTY;
    burn(0.0002);
    REQUIRE(errno == ENOTTY);
    REQUIRE(nanosleep(&moment, nullptr) == 0 && poll(nullptr, 0, 1) == 0);
}

template <typename Action> std::thread repeat(Action action)
{
    return std::thread([action] {
        for (int i = 0; i < 20 || !calm; i++)
            action();
    });
}

} // namespace

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    BEGIN_MEASUREMENT();
    std::thread threads[] = {
        repeat([argv] { load_and_unload(argv[2]); }),
        repeat([argv] { load_and_unload(argv[3]); }),
        repeat(throw_and_catch),
        repeat(allocate),
        repeat(run_short_thread),
        repeat(fork_and_wait),
        repeat(run_command),
        repeat(sleep_without_retry),
    };
    for (double end = wall_seconds() + atof(argv[1]); wall_seconds() < end;)
        sleep_without_retry();
    calm = true;
    for (std::thread &thread : threads)
        thread.join();
    END_MEASUREMENT();
    REQUIRE(constructed > 0 && constructed == destroyed);
    return puts("done") < 0;
}

#include "machine/kernels.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES = 1000, WRITES = 1000, LINES = 1 << 16, ROUNDS = 10000000, FLOP_ROUNDS = 100000000 };

/* ---- Memory ---- */

static char *memory;
static size_t memory_size, stride;

static bool map_anew(size_t count, size_t size)
{
    if (memory)
        munmap(memory, memory_size);
    stride = size;
    memory_size = count * size;
    memory = mmap(NULL, memory_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memory = memory == MAP_FAILED ? NULL : memory;
    return memory;
}

static int map_pages(void)
{
    if (!map_anew(PAGES, (size_t)getpagesize()))
        return 0;
    madvise(memory, memory_size, MADV_NOHUGEPAGE);
    return 1;
}

__attribute__((no_sanitize("address"))) static void touch_pages(int64_t rounds)
{
    for (int64_t i = 0; i < rounds; i++)
        ((volatile char *)memory)[i * stride] = 1;
}

/* Some debug registers watch a whole line. */
volatile int64_t kernel_word __attribute__((aligned(256)));

static void write_word(int64_t rounds)
{
    while (rounds-- > 0)
        kernel_word = rounds;
}

const struct kernel kernel_pages = {"touches new pages", PAGES, map_pages, touch_pages};
const struct kernel kernel_writes = {"writes to one word", WRITES, NULL, write_word};

/* ---- Instructions, which no compiler may change. The vectors hold zeros. ---- */

#if defined(__x86_64__)

#define LOOP(before, body, after)                                                                  \
    int64_t word = 0;                                                                              \
    __asm__ volatile(before "\n1: " body "\n dec %0\n jnz 1b\n" after                              \
                     : "+r"(rounds), "+m"(word)                                                    \
                     :                                                                             \
                     : "cc", "rax", "xmm0", "xmm1")
#define DEPENDENT_ADD "add %0, %%rax\n"
#define BRANCHES "test %0, %0\n jz 2f\n js 2f\n jmp 2f\n nop\n2:"
#define COPY "mov %1, %%rax\n mov %1, %%rax\n mov %%rax, %1"
#define ZEROS "xorps %%xmm0, %%xmm0\n xorps %%xmm1, %%xmm1"
#define SCALAR_DOUBLES "addsd %%xmm0, %%xmm0\n mulsd %%xmm1, %%xmm1"
#define FLUSH "clflush (%0)"
#define FENCE "mfence"

static int vector_bytes(void)
{
    return __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("fma") ? 32 : 0;
}

#define FMA(type, name) "vfmadd231p" type " %%" name "1, %%" name "1, %%" name "0"
#define VECTOR_LOOP(type)                                                                          \
    if (vector_bytes() == 64) {                                                                    \
        LOOP(AVX_ZEROS, FMA(type, "zmm"), "vzeroupper");                                           \
    } else {                                                                                       \
        LOOP(AVX_ZEROS, FMA(type, "ymm"), "vzeroupper");                                           \
    }
#define AVX_ZEROS "vxorps %%xmm0, %%xmm0, %%xmm0\n vxorps %%xmm1, %%xmm1, %%xmm1"
#define VECTOR_DOUBLES VECTOR_LOOP("d")
#define VECTOR_SINGLES VECTOR_LOOP("s")

#elif defined(__aarch64__)

#define LOOP(before, body, after)                                                                  \
    int64_t word = 0;                                                                              \
    __asm__ volatile(before "\n1: " body "\n subs %0, %0, #1\n b.ne 1b\n" after                    \
                     : "+r"(rounds), "+Q"(word)                                                    \
                     :                                                                             \
                     : "cc", "x9", "v0", "v1")
#define DEPENDENT_ADD "add x9, x9, %0\n"
#define BRANCHES "cbz %0, 2f\n tbnz %0, #63, 2f\n b 2f\n nop\n2:"
#define COPY "ldr x9, %1\n ldr x9, %1\n str x9, %1"
#define ZEROS "movi v0.2d, #0\n movi v1.2d, #0"
#define SCALAR_DOUBLES "fadd d0, d0, d0\n fmul d1, d1, d1"
#define FLUSH "dc civac, %0"
#define FENCE "dsb sy"
#define WITH_SVE ".arch_extension sve\n"

static bool has_sve(void)
{
    return getauxval(AT_HWCAP) & HWCAP_SVE;
}

static int vector_bytes(void)
{
    long bytes = 16;
    if (has_sve())
        __asm__ volatile(WITH_SVE "cntb %0" : "=r"(bytes));
    return (int)bytes;
}

#define VECTOR_LOOP(type, lanes)                                                                   \
    if (has_sve()) {                                                                               \
        LOOP(WITH_SVE "ptrue p0.b\n" ZEROS, "fmla z0." type ", p0/m, z1." type ", z1." type, "");  \
    } else {                                                                                       \
        LOOP(ZEROS, "fmla v0." lanes type ", v1." lanes type ", v1." lanes type, "");              \
    }
#define VECTOR_DOUBLES VECTOR_LOOP("d", "2")
#define VECTOR_SINGLES VECTOR_LOOP("s", "4")

#else
#error "the kernels of known length are written for x86-64 and arm64"
#endif

static void count_down(int64_t rounds)
{
    LOOP("", "", "");
}

static void add_in_chain(int64_t rounds)
{
    LOOP("", ".rept 16\n" DEPENDENT_ADD ".endr", "");
}

static void branch(int64_t rounds)
{
    LOOP("", BRANCHES, "");
}

static void copy(int64_t rounds)
{
    LOOP("", COPY, "");
}

static void scalar_doubles(int64_t rounds)
{
    LOOP(ZEROS, SCALAR_DOUBLES, "");
}

static void vector_doubles(int64_t rounds)
{
    VECTOR_DOUBLES
}

static void vector_singles(int64_t rounds)
{
    VECTOR_SINGLES
}

static int doubles_in_vector(void)
{
    return vector_bytes() / (int)sizeof(double);
}

static int singles_in_vector(void)
{
    return vector_bytes() / (int)sizeof(float);
}

static int flush_lines(void)
{
    long line = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
    if (line <= 0 || !map_anew(LINES, (size_t)line))
        return 0;
    memset(memory, 1, memory_size);
    for (size_t at = 0; at < memory_size; at += stride)
        __asm__ volatile(FLUSH : : "r"(memory + at) : "memory");
    __asm__ volatile(FENCE : : : "memory");
    return 1;
}

__attribute__((no_sanitize("address"))) static void read_lines(int64_t rounds)
{
    for (int64_t i = 0; i < rounds; i++)
        (void)((volatile char *)memory)[i * stride];
}

const struct kernel kernel_countdown = {"a loop of 2 instructions", ROUNDS, NULL, count_down};
const struct kernel kernel_chain = {"16 dependent additions", ROUNDS / 10, NULL, add_in_chain};
const struct kernel kernel_branches = {"1 taken, 2 untaken, 1 jump", ROUNDS, NULL, branch};
const struct kernel kernel_copy = {"2 loads and a store", ROUNDS, NULL, copy};
const struct kernel kernel_scalar_doubles = {"a scalar add and multiply", FLOP_ROUNDS, NULL,
                                             scalar_doubles};
const struct kernel kernel_vector_doubles = {"the widest FMA of doubles", FLOP_ROUNDS,
                                             doubles_in_vector, vector_doubles};
const struct kernel kernel_vector_singles = {"the widest FMA of singles", FLOP_ROUNDS,
                                             singles_in_vector, vector_singles};
const struct kernel kernel_lines = {"reads uncached lines", LINES, flush_lines, read_lines};

// Built twice, once with -DSECOND, for two files' worth of private functions of one name. It is
// never run: the tests make up samples at its addresses.
#include <algorithm>

#define APART __attribute__((noinline))

static volatile int sink;

extern "C" {
APART static void helper()
{
    sink = __LINE__;
}
}

APART static void tidy(int value)
{
    sink = value;
}

#ifdef SECOND
void second()
{
    helper();
    tidy(sink);
}
#else
void second();

struct Smoother {
    APART void smooth(int sweeps)
    {
        smooth(sweeps, sink);
        sink = 1;
    }
    APART void smooth(int sweeps, double factor)
    {
        sink = sweeps * factor;
    }
};

extern "C" APART void clamped()
{
    sink = std::max(+sink, 3);
    auto twice = [](int value) { sink = 2 * value; }; /* the lambda */
    twice(sink);
}

int main()
{
    helper();
    tidy(sink);
    second();
    Smoother().smooth(sink);
    clamped();
}
#endif

// Functions whose names the tests know.
static volatile int sink;

namespace physics
{
template <typename T> struct Grid {
    __attribute__((noinline)) void relax(T)
    {
        sink = 1;
    }
};

__attribute__((noinline)) static void hidden()
{
    sink = 2;
}
} // namespace physics

int main(int argc, char **)
{
    physics::Grid<double>().relax(argc);
    physics::hidden();
    [] { sink = 3; }();
}

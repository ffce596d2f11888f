/* A library with one exported function, whose work is in a private one. */
static volatile int sink;

__attribute__((noinline)) static void inner_loop(void)
{
    sink = 1;
}

void multiply(void)
{
    inner_loop();
    sink = 2;
}

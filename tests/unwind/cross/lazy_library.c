/* A shared library that runs its argument inside the loader's lazy binding. */
static void (*while_binding)(void);

static void nothing(void)
{
}

__attribute__((used)) static void (*resolve(void))(void)
{
    while_binding();
    return nothing;
}

void bound_at_first_call(void) __attribute__((ifunc("resolve")));

void call_while_binding(void (*inner)(void))
{
    while_binding = inner;
    bound_at_first_call();
    while_binding = 0;
}

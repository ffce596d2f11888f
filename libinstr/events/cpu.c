#include "events/cpu.h"

#include "events/native.h"
#include "events/pmus.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* The kernel's numbers for x86 vendors, and one of ours. */
enum { INTEL = 0, AMD = 2, ARM = 0x10000 };

/* On arm64 the family is the implementer, and the model the part number. The first match holds.
 * Skylake and Cascade Lake servers share a model, so they are left to libpfm4. */
static const struct known_cpu {
    unsigned vendor, family, first_model, last_model;
    const char *name;
    const char *hybrid_name; /* with both kinds of core */
} known_cpus[] = {
    {INTEL, 6, 0x6a, 0x6a, "icx"},
    {INTEL, 6, 0x8f, 0x8f, "spr"},
    {INTEL, 6, 0xcf, 0xcf, "emr"},
    {INTEL, 6, 0xad, 0xae, "gnr"},
    {INTEL, 6, 0x97, 0x97, "adl_glc", "adl_glc adl_grt"},
    {INTEL, 6, 0x9a, 0x9a, "adl_glc", "adl_glc adl_grt"},
    {INTEL, 6, 0xb7, 0xb7, "adl_glc", "adl_glc adl_grt"},
    {INTEL, 6, 0xba, 0xba, "adl_glc", "adl_glc adl_grt"},
    {INTEL, 6, 0xbf, 0xbf, "adl_glc", "adl_glc adl_grt"},
    {AMD, 0x17, 0x30, 0xff, "amd64_fam17h_zen2"},
    {AMD, 0x19, 0x00, 0x0f, "amd64_fam19h_zen3"},
    {AMD, 0x19, 0x20, 0x5f, "amd64_fam19h_zen3"},
    {AMD, 0x19, 0x10, 0xff, "amd64_fam19h_zen4"},
    {AMD, 0x1a, 0x00, 0x4f, "amd64_fam1ah_zen5"},
    {AMD, 0x1a, 0x60, 0x7f, "amd64_fam1ah_zen5"},
    {ARM, 0x41, 0xd0c, 0xd0c, "arm_n1"},
    {ARM, 0x41, 0xd40, 0xd40, "arm_v1"},
    {ARM, 0x41, 0xd49, 0xd49, "arm_n2"},
    {ARM, 0x41, 0xd4f, 0xd4f, "arm_v2"},
    {ARM, 0x46, 0x001, 0x001, "arm_a64fx"},
    {0},
};

static unsigned vendor = ~0u, family, model;
static const char *model_name;

static void identify(void)
{
    char text[64];
    if (instr_sysfs_read(text, sizeof text, "devices/system/cpu/modalias") &&
        /* NOLINTNEXTLINE(cert-err34-c): four digits cannot overflow */
        sscanf(text, "cpu:type:x86,ven%4xfam%4xmod%4x", &vendor, &family, &model) == 3)
        return;
    if (!instr_sysfs_read(text, sizeof text,
                          "devices/system/cpu/cpu0/regs/identification/midr_el1"))
        return;
    unsigned long midr = strtoul(text, NULL, 16);
    vendor = ARM;
    family = midr >> 24 & 0xff;
    model = midr >> 4 & 0xfff;
}

const char *instr_cpu_vendor(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify);
    return vendor == INTEL ? "intel" : vendor == AMD ? "amd" : vendor == ARM ? "arm" : "";
}

static const char *look_up_model(void)
{
    instr_cpu_vendor();
    for (const struct known_cpu *cpu = known_cpus; cpu->name; cpu++)
        if (cpu->vendor == vendor && cpu->family == family && cpu->first_model <= model &&
            model <= cpu->last_model)
            return instr_pmus_core_kinds() > 1 ? cpu->hybrid_name : cpu->name;
    return NULL;
}

static void name_model(void)
{
    const char *own = secure_getenv("LIBPFM_FORCE_PMU") ? NULL : look_up_model();
    model_name = own ?: instr_native_cpu() ?: "";
}

const char *instr_cpu_model(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, name_model);
    return model_name;
}

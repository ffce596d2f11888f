/* The thin ends of optional plugins: what must interpose a symbol. */
#ifndef INSTR_INTERPOSE_SERVICES_H
#define INSTR_INTERPOSE_SERVICES_H

#include <instr/service_io.h>
#include <instr/service_openmp.h>

#include <instr/layer.h>

extern const struct instr_io_service instr_io_service;
extern const struct instr_openmp_service instr_openmp_service;

static inline void instr_provide_plugin_services(void)
{
    instr_layer_provide(INSTR_IO_SERVICE, &instr_io_service);
    instr_layer_provide(INSTR_OPENMP_SERVICE, &instr_openmp_service);
}

#endif

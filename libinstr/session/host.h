/* The services that plugins call. */
#ifndef INSTR_SESSION_HOST_H
#define INSTR_SESSION_HOST_H

#include <instr/plugin.h>

/* Each plugin gets a copy, at the start of its instr_plugin_context. */
extern const instr_host instr_host_services;

/* To withdraw what a plugin provided before it failed. */
int instr_host_service_count(void);
void instr_host_truncate_services(int count);

#endif

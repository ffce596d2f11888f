plugin_LTLIBRARIES += plugins/energy/energy.la
plugins_energy_energy_la_SOURCES = plugins/common/counter_files.h plugins/energy/energy.c
plugins_energy_energy_la_SHORTNAME = module
plugins_energy_energy_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_energy_energy_la_LDFLAGS = $(PLUGIN_LINK)

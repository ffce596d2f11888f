LIBRARY_MAN_PAGES = \
	docs/man/instr_event_list_create.3 \
	docs/man/instr_get_capabilities.3 \
	docs/man/instr_get_machine.3 \
	docs/man/instr_last_error.3 \
	docs/man/instr_real_us.3 \
	docs/man/instr_region_begin.3 \
	docs/man/instr_set_attach.3 \
	docs/man/instr_set_create.3 \
	docs/man/instr_set_histogram.3 \
	docs/man/instr_set_overflow.3 \
	docs/man/instr_set_read.3 \
	docs/man/instr_start.3
dist_man_MANS += $(LIBRARY_MAN_PAGES)

# Sets $page, and loops with $link over the other functions in its NAME section.
FOR_EACH_MAN_LINK = for source in $(LIBRARY_MAN_PAGES); do page=`basename $$source`; \
	for name in `$(SED) -n '3{s/ \\\\-.*//;s/,//g;p;}' $(top_srcdir)/$$source`; do \
	link='$(DESTDIR)$(mandir)'/man3/$$name.3; test $$name.3 != $$page || continue;

.PHONY: install-man-links uninstall-man-links
install-data-hook: install-man-links
install-man-links:
	@$(FOR_EACH_MAN_LINK) ln -sf $$page "$$link" || exit 1; done; done

uninstall-hook: uninstall-man-links
uninstall-man-links:
	@$(FOR_EACH_MAN_LINK) rm -f "$$link"; done; done

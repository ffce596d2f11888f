# Builds with clang's sanitizers, each in a sub-folder of the build tree.
SANITIZER_CC = clang
SANITIZER_CONFIGURE = '$(abs_top_srcdir)/configure' --quiet --disable-shared --enable-werror \
	CC='$(SANITIZER_CC)' MPICC='$(MPICC)' OTHER_MPICC=
# Sanitizer runtimes cannot cope with the wide address randomisation of recent kernels.
SANITIZED = setarch -R

asan/Makefile:
	$(MKDIR_P) asan && cd asan && $(SANITIZER_CONFIGURE) \
		CFLAGS='-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'

tsan/Makefile:
	$(MKDIR_P) tsan && cd tsan && $(SANITIZER_CONFIGURE) \
		CFLAGS='-O1 -g -fsanitize=thread'

.PHONY: check-asan check-tsan fuzz fuzzers soak threaded-tests
check-asan: asan/Makefile
	$(SANITIZED) $(MAKE) -C asan check-unit

check-tsan: tsan/Makefile
	$(MAKE) -C tsan threaded-tests
	for test in $(THREADED_TESTS); do \
		TSAN_OPTIONS=halt_on_error=1 $(SANITIZED) timeout 300 tsan/$$test || exit 1; \
	done

threaded-tests: $(BUILT_SOURCES)
	@$(MAKE) $(THREADED_TESTS)

fuzzers: $(BUILT_SOURCES)
	@$(MAKE) $(FUZZERS) LDFLAGS=-fsanitize=fuzzer

# For example: make fuzz FUZZ_SECONDS=600 FUZZERS=tests/fuzz/journal
FUZZ_SECONDS = 3
fuzz: asan/Makefile
	$(MAKE) -C asan fuzzers
	cd asan && $(SANITIZED) '$(abs_top_srcdir)/tests/fuzz/run' $(FUZZ_SECONDS) $(FUZZERS)

soak: stage
	@for soak in $(SOAKS); do $(MAKE) -s $$soak || exit 1; done

.PHONY: clean-sanitizers
clean-local: clean-sanitizers
clean-sanitizers:
	rm -rf asan tsan

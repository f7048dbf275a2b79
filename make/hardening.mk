# make test-sanitized   the tests, with AddressSanitizer and UBSan in cachecheck and in the tests
# make test-threads     the tests of the model's own threads, with ThreadSanitizer
# make fuzz             libFuzzer on each parser: "make fuzz ONLY=result FUZZ_SECONDS=60" on one
SANITIZERS := -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS ?= 600

.PHONY: test-sanitized test-threads fuzz

# Runs the tests in the build folder $(1) with the settings $(2), by way of the command $(3).
# Workloads and test programs ignore CFLAGS, so nothing that is traced is sanitized. A report goes
# to a file, because a test that expects a failure might not notice it.
sanitized_tests = report=$(abspath $(1))/report; rm -f "$$report".*; \
    ASAN_OPTIONS=log_path=$$report TSAN_OPTIONS=log_path=$$report \
    UBSAN_OPTIONS=log_path=$$report:print_stacktrace=1 \
    $(3) $(SUBMAKE) BUILD=$(abspath $(1)) $(2) test; \
    status=$$?; if cat "$$report".* 2>/dev/null; then exit 1; else exit $$status; fi

# Without -no-pie, a kernel with 32 bits of address randomisation can load the program into
# AddressSanitizer's heap. It gets about a third of the random trials.
ASAN_SETTINGS := CFLAGS='$(SANITIZERS) -g1' LDFLAGS='-no-pie -static-libasan -static-libubsan' \
                 SIM_TRIALS=$(or $(SIM_TRIALS),0.3)
test-sanitized:
	@+$(call sanitized_tests,$(BUILD)/sanitized,$(ASAN_SETTINGS))

# ThreadSanitizer cannot start on such a kernel unless randomisation is off, which a container may
# not allow. It is slow, so it gets a tenth of the random trials.
TSAN_SETTINGS := CFLAGS='-O1 -g1 -fsanitize=thread' SIM_TRIALS=$(or $(SIM_TRIALS),0.1) \
                 ONLY='$(or $(ONLY),tests/sim/ fanout workers)'
# The reference model has one thread, and shares nothing with the simulator.
$(call objects,$(wildcard tests/sim/reference*.c)): \
    override CFLAGS := $(filter-out -fsanitize=thread,$(CFLAGS))
test-threads:
	@scripts/packages.sh build test
	@mkdir -p $(BUILD)/threads
	@echo 'int main(void) { return 0; }' | $(CC) -fsanitize=thread -xc -o $(BUILD)/threads/probe -
	@+fixed=$$(setarch -R true 2>/dev/null && echo setarch -R); \
	for attempt in 1 2 3 4 5; do $$fixed $(BUILD)/threads/probe || { \
	    echo "skipped: ThreadSanitizer cannot start here; try 'sysctl vm.mmap_rnd_bits=28'"; exit 0; }; \
	done; \
	$(call sanitized_tests,$(BUILD)/threads,$(TSAN_SETTINGS),$$fixed)

fuzz:
	@scripts/packages.sh build fuzz
	@+$(SUBMAKE) BUILD=$(BUILD)/fuzz CC=clang \
	    CFLAGS='$(SANITIZERS) -gline-tables-only -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzer
	@tests/fuzz/fuzz.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(ONLY)

FUZZ_SOURCES := $(filter-out %_test.c,$(wildcard tests/fuzz/*.c)) tests/sim/random_stream.c
$(BUILD)/fuzzer: $(call objects,$(FUZZ_SOURCES)) $(LIBRARY)
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -no-pie -o $@ $^ $(LIBRARIES) -lcmocka

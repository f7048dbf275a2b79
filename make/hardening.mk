# make test-sanitized   the tests, with AddressSanitizer and UBSan in cachecheck and in the tests
# make fuzz             libFuzzer on each parser: "make fuzz ONLY=result FUZZ_SECONDS=60" on one
SANITIZERS := -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS ?= 600

.PHONY: test-sanitized fuzz

# Workloads and test programs ignore CFLAGS, so nothing that is traced is sanitized. A report goes
# to a file, because a test that expects a failure might not notice it. Without -no-pie, a kernel
# with 32 bits of address randomisation can load the program into AddressSanitizer's heap.
SANITIZED := $(abspath $(BUILD))/sanitized
test-sanitized:
	@rm -f $(SANITIZED)/report.*
	@+ASAN_OPTIONS=log_path=$(SANITIZED)/report \
	    UBSAN_OPTIONS=log_path=$(SANITIZED)/report:print_stacktrace=1 \
	    $(SUBMAKE) BUILD=$(SANITIZED) CFLAGS='$(SANITIZERS) -g1' \
	    LDFLAGS='-no-pie -static-libasan -static-libubsan' test; \
	status=$$?; if cat $(SANITIZED)/report.* 2>/dev/null; then exit 1; else exit $$status; fi

fuzz:
	@scripts/packages.sh build fuzz
	@+$(SUBMAKE) BUILD=$(BUILD)/fuzz CC=clang \
	    CFLAGS='$(SANITIZERS) -gline-tables-only -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzer
	@tests/fuzz/fuzz.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(ONLY)

FUZZ_SOURCES := $(filter-out %_test.c,$(wildcard tests/fuzz/*.c)) tests/sim/random_stream.c
$(BUILD)/fuzzer: $(call objects,$(FUZZ_SOURCES)) $(LIBRARY)
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -no-pie -o $@ $^ $(LIBRARIES) -lcmocka

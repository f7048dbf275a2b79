# make test-sanitized   the tests, with AddressSanitizer and UBSan in cachecheck and in the tests
# make fuzz             libFuzzer on each parser: "make fuzz ONLY=result FUZZ_SECONDS=60" on one
SANITIZERS := -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS ?= 600

.PHONY: fuzz
fuzz:
	@scripts/packages.sh build fuzz
	@+$(SUBMAKE) BUILD=$(BUILD)/fuzz CC=clang \
	    CFLAGS='$(SANITIZERS) -gline-tables-only -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzer
	@tests/fuzz/fuzz.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(ONLY)

FUZZ_SOURCES := $(filter-out %_test.c,$(wildcard tests/fuzz/*.c)) tests/sim/random_stream.c
$(BUILD)/fuzzer: $(call objects,$(FUZZ_SOURCES)) $(LIBRARY)
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES) -lcmocka

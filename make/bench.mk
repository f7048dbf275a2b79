# "make bench ONLY=xz RUNS=1" runs one job or one section, once.
# "make bench ONLY=time" also takes PAIRS and MACHINE: see tests/bench/sections/time.sh.
.PHONY: bench bench-pairs
bench:
	@scripts/packages.sh build bench
	@+$(SUBMAKE) all bench-pairs $(BUILD)/tests/bench/stopwatch $(filter %/known_loads,$(TEST_PROGRAMS))
	@BUILD='$(abspath $(BUILD))' ONLY='$(ONLY)' RUNS='$(RUNS)' PAIRS='$(PAIRS)' \
	    MACHINE='$(or $(realpath $(MACHINE)),$(MACHINE))' tests/bench/bench.sh

$(BUILD)/tests/bench/%: tests/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -O2 -g -o $@ $<

bench-pairs: $(addprefix $(BUILD)/,$(basename $(wildcard tests/bench/pairs/*/*.c*)))

$(BUILD)/tests/bench/pairs/%: tests/bench/pairs/%.c tests/bench/pairs/pair.h
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) -O2 -g -o $@ $<

$(BUILD)/tests/bench/pairs/%: tests/bench/pairs/%.cpp tests/bench/pairs/pair.h
	@mkdir -p $(@D)
	@$(CXX) -O2 -g -o $@ $<

# "make bench ONLY=xz RUNS=1" runs one job or one section, once.
.PHONY: bench
bench:
	@scripts/packages.sh build bench
	@+$(SUBMAKE) all $(BUILD)/tests/bench/stopwatch $(filter %/known_loads,$(TEST_PROGRAMS))
	@BUILD='$(abspath $(BUILD))' ONLY='$(ONLY)' RUNS='$(RUNS)' tests/bench/bench.sh

$(BUILD)/tests/bench/%: tests/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -O2 -g -o $@ $<

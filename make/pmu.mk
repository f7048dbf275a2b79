PMU_CHECK := $(BUILD)/tests/pmu/check
KNOWN_LOADS := $(filter %/known_loads,$(TEST_PROGRAMS))

.PHONY: test-pmu
test-pmu:
	@scripts/packages.sh build
	@+$(SUBMAKE) $(PMU_CHECK) $(KNOWN_LOADS)
	@$(PMU_CHECK) $(BUILD)/pmu-check.json $(KNOWN_LOADS)

$(PMU_CHECK): $(call objects,tests/pmu/main.c tests/pmu/check.c tests/pmu/known_answers.c) $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/objects/src/accuracy/sampled_run.o: $(BUILD)/workloads/sampling

$(BUILD)/objects/src/accuracy/trial.o: $(BUILD)/workloads/sampling

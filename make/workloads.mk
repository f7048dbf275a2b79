$(WORKLOADS): workloads/workload.h
$(BUILD)/workloads/published_sum: WORKLOAD_FLAGS = -O0
$(BUILD)/workloads/false_sharing: WORKLOAD_FLAGS += -pthread

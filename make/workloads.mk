$(WORKLOADS): workloads/workload.h
$(BUILD)/workloads/published_sum: WORKLOAD_FLAGS = -O0

$(WORKLOADS): workloads/workload.h
$(BUILD)/workloads/published_sum: WORKLOAD_FLAGS = -O0
$(BUILD)/workloads/false_sharing: WORKLOAD_FLAGS += -pthread

# The lessons carry their workloads, as source and as programs.
LESSON_OBJECTS := $(call objects,$(filter src/lessons/%,$(SOURCES)))
$(LESSON_OBJECTS): $(WORKLOADS)
LANGUAGE += -DWORKLOAD_DIR='"$(BUILD)/workloads"'

$(WORKLOADS): workloads/workload.h make/workloads.mk
$(BUILD)/workloads/published_sum: WORKLOAD_FLAGS = -O0
$(BUILD)/workloads/false_sharing: WORKLOAD_FLAGS += -pthread
# A lesson counts the misses in its kernel's own instructions, so the adds must be among those.
ifeq ($(ARCH),aarch64)
$(BUILD)/workloads/false_sharing: WORKLOAD_FLAGS += -mno-outline-atomics
endif

# The lessons carry their workloads, as source and as programs.
LESSON_OBJECTS := $(call objects,$(filter src/lessons/%,$(SOURCES)))
$(LESSON_OBJECTS): $(WORKLOADS)
LANGUAGE += -DWORKLOAD_DIR='"$(BUILD)/workloads"'

# Cross-builds for AArch64, and runs the tests in emulated machines: see docs/arm.md.
# "make test-arm ONLY=sim/" runs the tests whose path holds that text instead.
# "make test-arm-all" runs every test and the demo on GUEST_CPU, or again those of ONLY.
# With GUEST_PAGES=16k or 64k, either boots a kernel with such pages.
GUEST_CPU ?= max
GUEST := $(BUILD)/guest
GUEST_PACKAGES := libc6-dev libdw-dev libelf-dev libjansson-dev libcapstone-dev libpfm4-dev \
                  libinih-dev libarchive-dev libdeflate-dev libcmocka-dev libstdc++6 busybox-static \
                  libncurses-dev ncurses-base libc-bin dash coreutils diffutils grep sed gzip
# The whole suite also runs these, where it finds them.
GUEST_TOOLS := bash make gcc g++ binutils findutils mawk perl gnuplot-nox valgrind util-linux procps \
               xz-utils zstd bzip2 redis-tools nginx
CROSS := aarch64-linux-gnu-
CROSS_MAKE = $(SUBMAKE) BUILD=$(BUILD)/aarch64 CROSS_COMPILE=$(CROSS) CC=$(CROSS)gcc AR=$(CROSS)ar \
             CPPFLAGS=--sysroot=$(abspath $(GUEST))/root LDFLAGS=--sysroot=$(abspath $(GUEST))/root
GUEST_KERNEL := $(if $(filter-out 4k,$(GUEST_PAGES)),$(GUEST)/kernel-$(GUEST_PAGES))

.PHONY: test-arm test-arm-all test-litmus lint-arm bench-arm guest-packages guest-tests guest-suite
ifeq ($(shell grep -sx ID=debian /etc/os-release),)
test-arm test-arm-all lint-arm bench-arm:
	@echo "skipped: $@ takes its libraries and kernel from the host's archive, which must be Debian's"
else
test-arm: guest-packages $(GUEST_KERNEL)
	@+KERNEL=$(GUEST_KERNEL) $(CROSS_MAKE) GUEST=$(GUEST) guest-tests

test-arm-all: guest-packages $(GUEST_KERNEL)
	@tests/guest/fetch.sh $(GUEST)-all $(GUEST_PACKAGES) $(GUEST_TOOLS)
	@+KERNEL=$(GUEST_KERNEL) $(CROSS_MAKE) GUEST=$(GUEST)-all guest-suite

# Its machine has Valgrind too.
bench-arm: guest-packages
	@tests/guest/fetch.sh $(GUEST)-bench $(GUEST_PACKAGES) valgrind
	@+$(CROSS_MAKE) all
	@tests/guest/boot.sh $(GUEST)-bench $(BUILD)/aarch64 cortex-a72:$(abspath tests/guest/bench.sh)

# Lints what the host's own build leaves out.
lint-arm: guest-packages
	@scripts/packages.sh lint
	@+$(CROSS_MAKE) -k TIDY_FLAGS=--target=$(CROSS:-=) \
	    $(patsubst %,$(BUILD)/aarch64/lint/%.ok,$(shell find src tests -name '*.c' | grep -E '/(aarch64|other)/'))
endif

test-litmus:
	@tests/litmus/run.sh

guest-packages:
	@scripts/packages.sh arm
	@tests/guest/fetch.sh $(GUEST) $(GUEST_PACKAGES)

$(GUEST)/kernel-%: | guest-packages
	@scripts/packages.sh kernel
	@JOBS=$(JOBS) tests/guest/kernel.sh $* $@

# The rest is for the cross-build. cortex-a72 is a Raspberry Pi 4, and max has every extension.
# Emulation is slow, and stepping under it takes a millisecond an instruction. So the tests are shared
# out between them, and TEST:NAME runs only those with such a name.
some = $(foreach name,$(2),$(strip $(call tests_with,$(1))):$(name))
ifdef ONLY
MAX_TESTS := $(call tests_with,$(ONLY))
else
A72_TESTS := $(call tests_with,counters/aarch64/ aarch64/exact) \
    $(call some,translate/transparency,contended* faults.c interrupted_calls.c eintr* threads_sync.c \
                                       jit_across* cxx*) \
    $(call some,translate/scheduler,*_by_mutex *_by_flag *_by_barrier *lock_by_comparison *lock_inline) \
    $(call some,translate/counting,a_signal* a_region* interrupted_state.c)
MAX_TESTS := $(call tests_with,trace/aarch64/ time_model/aarch64/ time_model/bottlenecks counters/aarch64/timer) \
    $(call some,profile/fields,fields_of_the_heap* inherited*) \
    $(call some,translate/scheduler,*lock_by_swap) \
    $(call tests_with,sim/equivalence sim/causes) \
    $(call some,translate/engines,agree_on_frames* superblocks_go* a_signal*) \
    $(call some,translate/transparency,interrupted_state.c jit_rwx.c link_static.c)
endif
guest-tests guest-suite: export SIM_TRIALS ?= 0.05
guest-tests: all $(foreach test,$(A72_TESTS) $(MAX_TESTS),$(firstword $(subst :, ,$(test)))) \
             $(TEST_PROGRAMS)
	@set -f; JOBS=$(JOBS) STRICT=$(if $(ONLY),,yes) tests/guest/boot.sh $(GUEST) $(BUILD) \
	    $(addprefix cortex-a72:,$(abspath $(A72_TESTS))) $(addprefix max:,$(abspath $(MAX_TESTS)))

guest-suite: test-programs
	@GUEST_SECONDS=$(or $(GUEST_SECONDS),14400) \
	    tests/guest/boot.sh $(GUEST) $(BUILD) $(addprefix $(GUEST_CPU):,$(abspath \
	    $(if $(ONLY),,tests/guest/demo.sh) $(call tests_with,$(or $(ONLY),/))))

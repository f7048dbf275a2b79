# Cross-builds for AArch64, and runs the tests in emulated machines: see docs/arm.md.
# "make test-arm ONLY=sim/" runs the tests whose path holds that text instead.
GUEST := $(BUILD)/guest
GUEST_PACKAGES := libc6-dev libdw-dev libelf-dev libjansson-dev libcapstone-dev libpfm4-dev \
                  libinih-dev libarchive-dev libcmocka-dev libstdc++6 busybox-static \
                  dash coreutils diffutils grep sed gzip
CROSS := aarch64-linux-gnu-
CROSS_MAKE = $(SUBMAKE) BUILD=$(BUILD)/aarch64 CROSS_COMPILE=$(CROSS) CC=$(CROSS)gcc AR=$(CROSS)ar \
             CPPFLAGS=--sysroot=$(abspath $(GUEST))/root LDFLAGS=--sysroot=$(abspath $(GUEST))/root

.PHONY: test-arm guest-packages guest-tests
ifeq ($(shell grep -sx ID=debian /etc/os-release),)
test-arm lint-arm:
	@echo "skipped: $@ takes its libraries and kernel from the host's archive, which must be Debian's"
else
test-arm: guest-packages
	@+$(CROSS_MAKE) GUEST=$(GUEST) guest-tests

# Lints what the host's own build leaves out.
lint-arm: guest-packages
	@scripts/packages.sh lint
	@+$(CROSS_MAKE) -k TIDY_FLAGS=--target=$(CROSS:-=) \
	    $(patsubst %,$(BUILD)/aarch64/lint/%.ok,$(shell find src tests -name '*.c' \
	                                             '(' -path '*/aarch64/*' -o -path '*/other/*' ')' \
	                                             ! -path src/trace/other/engines.c))
endif

guest-packages:
	@scripts/packages.sh arm
	@tests/guest/fetch.sh $(GUEST) $(GUEST_PACKAGES)

# The rest is for the cross-build.
GUEST_CHOICE := $(or $(ONLY),aarch64/ trace/watch_test)
GUEST_TESTS := $(foreach part,$(GUEST_CHOICE),$(foreach test,$(TESTS), \
                   $(if $(findstring $(part),$(test:$(BUILD)/%=%)),$(test))))
guest-tests: all $(GUEST_TESTS) $(TEST_PROGRAMS)
	@STRICT=$(if $(ONLY),,yes) tests/guest/boot.sh $(GUEST) $(BUILD) $(abspath $(GUEST_TESTS))

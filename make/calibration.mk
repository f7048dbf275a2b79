# What these loops take is reported as a property of the CPU, so every build compiles them alike.
$(BUILD)/objects/src/counters/calibration/loops.o: override CFLAGS += \
    -O2 -fno-fast-math -ffp-contract=off -fno-sanitize=all

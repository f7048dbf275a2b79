$(BUILD)/objects/src/sim/machine/presets.o: $(wildcard src/sim/machine/presets/*.ini \
                                                       src/sim/machine/preset_timing/*.ini)

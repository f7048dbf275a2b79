$(BUILD)/objects/src/sim/presets.o: $(wildcard src/sim/presets/*.ini)

#include "base/embed.h"
#include "sim/machine/machine_file.h"

EMBED(generic_timing, "src/sim/machine/presets/timing/generic.ini");
EMBED(single, "src/sim/machine/presets/single.ini");
EMBED(skylake, "src/sim/machine/presets/skylake.ini");
EMBED(skylake_server, "src/sim/machine/presets/skylake-server.ini");
EMBED(ice_lake, "src/sim/machine/presets/ice-lake.ini");
EMBED(golden_cove, "src/sim/machine/presets/golden-cove.ini");
EMBED(sapphire_rapids, "src/sim/machine/presets/sapphire-rapids.ini");
EMBED(zen2, "src/sim/machine/presets/zen2.ini");
EMBED(zen3, "src/sim/machine/presets/zen3.ini");
EMBED(zen4, "src/sim/machine/presets/zen4.ini");
EMBED(zen5, "src/sim/machine/presets/zen5.ini");
EMBED(neoverse_n1, "src/sim/machine/presets/neoverse-n1.ini");

const struct machine_preset machine_presets[] = {
    {"generic", "name = generic\n", generic_timing},
    {"single", single, NULL},
    {"skylake", skylake, NULL},
    {"skylake-server", skylake_server, NULL},
    {"ice-lake", ice_lake, NULL},
    {"golden-cove", golden_cove, NULL},
    {"sapphire-rapids", sapphire_rapids, NULL},
    {"zen2", zen2, NULL},
    {"zen3", zen3, NULL},
    {"zen4", zen4, NULL},
    {"zen5", zen5, NULL},
    {"neoverse-n1", neoverse_n1, NULL},
    {NULL, NULL, NULL},
};

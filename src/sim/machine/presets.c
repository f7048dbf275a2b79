#include "base/embed.h"
#include "sim/machine/machine_file.h"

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
    {"generic", "name = generic\n"},
    {"single", single},
    {"skylake", skylake},
    {"skylake-server", skylake_server},
    {"ice-lake", ice_lake},
    {"golden-cove", golden_cove},
    {"sapphire-rapids", sapphire_rapids},
    {"zen2", zen2},
    {"zen3", zen3},
    {"zen4", zen4},
    {"zen5", zen5},
    {"neoverse-n1", neoverse_n1},
    {NULL, NULL},
};

#include "base/embed.h"
#include "sim/machine/machine_file.h"

#define EMBED_CPU(symbol, file)                                                                    \
    EMBED(symbol, "src/sim/machine/presets/" file);                                                \
    EMBED(symbol##_timing, "src/sim/machine/preset_timing/" file)

EMBED(generic_timing, "src/sim/machine/preset_timing/generic.ini");
EMBED(single, "src/sim/machine/presets/single.ini");
EMBED_CPU(skylake, "skylake.ini");
EMBED_CPU(skylake_server, "skylake-server.ini");
EMBED_CPU(ice_lake, "ice-lake.ini");
EMBED_CPU(golden_cove, "golden-cove.ini");
EMBED_CPU(sapphire_rapids, "sapphire-rapids.ini");
EMBED_CPU(zen2, "zen2.ini");
EMBED_CPU(zen3, "zen3.ini");
EMBED_CPU(zen4, "zen4.ini");
EMBED_CPU(zen5, "zen5.ini");
EMBED_CPU(neoverse_n1, "neoverse-n1.ini");

const struct machine_preset machine_presets[] = {
    {"generic", "name = generic\n", generic_timing},
    {"single", single, NULL},
    {"skylake", skylake, skylake_timing},
    {"skylake-server", skylake_server, skylake_server_timing},
    {"ice-lake", ice_lake, ice_lake_timing},
    {"golden-cove", golden_cove, golden_cove_timing},
    {"sapphire-rapids", sapphire_rapids, sapphire_rapids_timing},
    {"zen2", zen2, zen2_timing},
    {"zen3", zen3, zen3_timing},
    {"zen4", zen4, zen4_timing},
    {"zen5", zen5, zen5_timing},
    {"neoverse-n1", neoverse_n1, neoverse_n1_timing},
    {NULL, NULL, NULL},
};

#include "symbols/types/effect.h"

bool effect_decode(const uint8_t *code, size_t length, uint64_t address,
                   struct register_effect *effect) {
    (void)code, (void)length, (void)address, (void)effect;
    return false;
}

#include "symbols/types/value.h"

#define LARGEST ((int64_t)1 << 40) // of an offset or a stride, so that no sum overflows

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static bool is_small(int64_t number) {
    return number > -LARGEST && number < LARGEST;
}

struct register_value value_pointing_to(const struct data_type *type, int64_t offset) {
    uint64_t stride = 0;
    for (; type && type->kind == TYPE_ARRAY; type = type->element)
        stride = type->element->size;
    if (!type || type->kind == TYPE_SCALAR || !is_small(offset) || !is_small((int64_t)type->size))
        return VALUE_UNKNOWN;
    return (struct register_value){VALUE_TYPED, 0, type, offset, stride};
}

struct register_value value_add(struct register_value a, struct register_value b, int64_t scale) {
    int64_t offset, stride;
    if ((b.base && (a.base || scale != 1)) || __builtin_mul_overflow(b.offset, scale, &offset) ||
        __builtin_mul_overflow((int64_t)b.stride, scale, &stride) || !is_small(offset) ||
        !is_small(stride) || !is_small(a.offset + offset))
        return VALUE_UNKNOWN;
    struct register_value sum = b.base ? b : a;
    sum.offset = a.offset + offset;
    if (!stride || !a.stride || (a.origin && a.origin == b.origin)) {
        stride += (int64_t)a.stride;
        sum.stride = (uint64_t)llabs(stride);
        sum.origin = sum.base || stride <= 0 ? 0 : a.stride ? a.origin : b.origin;
    } else {
        sum.stride = common_divisor(a.stride, (uint64_t)llabs(stride));
        sum.origin = 0;
    }
    return is_small((int64_t)sum.stride) ? sum : VALUE_UNKNOWN;
}

bool value_equals(struct register_value a, struct register_value b) {
    return a.base == b.base && a.origin == b.origin && a.type == b.type && a.offset == b.offset &&
           a.stride == b.stride;
}

bool value_covers(struct register_value outer, struct register_value inner) {
    if (outer.base != VALUE_TYPED || inner.base != VALUE_TYPED || !outer.type->size)
        return false;
    int64_t offset = outer.offset - inner.offset, size = (int64_t)outer.type->size;
    if (outer.stride && outer.stride % outer.type->size == 0)
        offset = (offset % size + size) % size;
    else if (outer.stride && (!inner.type->size || outer.stride % inner.type->size))
        return false;
    return data_type_holds(outer.type, offset, inner.type);
}

static bool is_null(struct register_value value) {
    return value_equals(value, (struct register_value){0});
}

struct register_value value_join(struct register_value a, struct register_value b) {
    if (value_equals(a, b) || (a.base == VALUE_TYPED && is_null(b)))
        return a;
    if (b.base == VALUE_TYPED && is_null(a))
        return b;
    if (a.base != b.base || a.type != b.type)
        return value_covers(a, b) ? b : value_covers(b, a) ? a : VALUE_UNKNOWN;
    a.stride =
        common_divisor(common_divisor(a.stride, b.stride), (uint64_t)llabs(a.offset - b.offset));
    a.origin = 0;
    // Which of several constants came first must not choose a field.
    return !a.base && a.stride == 1 ? VALUE_UNKNOWN : a;
}

// The path that takes four ways at a time.
#include "sim/x86_64/paths.h"

#include <immintrin.h>

TARGET_BEGIN("avx2,bmi,bmi2,popcnt,prfchw")

#include "sim/x86_64/avx2_lanes.h"

#define find_lane find_by_fours
#define oldest_lane oldest_by_fours
#define replace_oldest replace_by_fours

#include "sim/plain/first.h"

TARGET_END

const struct path path_avx2 = PATH_ROUTINES;

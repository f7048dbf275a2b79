#include "accuracy/share.h"

#include "counters/measurement/estimate.h"

#include <math.h>

struct known_share known_share(const char *name, double truth, double hits, double samples,
                               size_t intervals) {
    return (struct known_share){name, truth,
                                samples > 0 ? estimate_share(hits, samples, intervals)
                                            : (struct estimate){NAN, NAN, NAN}};
}

bool known_share_is_covered(const struct known_share *share) {
    return share->sampled.low <= share->truth && share->truth <= share->sampled.high;
}

double known_shares_largest_error(const struct known_share *shares, size_t count) {
    double largest = NAN;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(shares[i].sampled.value - shares[i].truth));
    return largest;
}

double known_shares_spread(const struct known_share *shares, size_t count) {
    double variances = 0;
    for (size_t i = 0; i < count; i++)
        variances += shares[i].truth * (1 - shares[i].truth);
    return sqrt(variances / (double)count);
}

#include "counters/measurement/estimate.h"

#include <math.h>

// The 97.5th percentile of Student's t. Past the table, a series that is good to 0.1%.
static double student(size_t freedom) {
    static const double table[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306};
    if (freedom <= COUNT_OF(table))
        return table[freedom - 1];
    double n = (double)freedom;
    return 1.96 + 2.372 / n + 2.823 / (n * n) + 2.556 / (n * n * n);
}

struct estimate estimate_from_error(double mean, double standard_error, size_t runs) {
    double reach = runs > 1 ? student(runs - 1) * standard_error : 0;
    return (struct estimate){mean, fmax(0, mean - reach), mean + reach};
}

struct estimate estimate_mean(const double *values, size_t count) {
    if (!count)
        return (struct estimate){NAN, NAN, NAN};
    double n = (double)count, sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    for (size_t i = 0; i < count; i++)
        squares += pow(values[i] - sum / n, 2);
    return estimate_from_error(sum / n, count > 1 ? sqrt(squares / (n - 1) / n) : 0, count);
}

// The kernel rotates events at each tick, so the count is a sample of the run's ticks, drawn
// without replacement. A tick's count is taken to vary by as much as its mean.
struct estimate estimate_scaled(struct estimate count, double running_share, double seconds) {
    const double tick_seconds = 0.004;
    double counted_ticks = fmax(running_share, 1e-4) * seconds / tick_seconds;
    double reach = 1.96 * count.value * sqrt(fmax(0, 1 - running_share) / counted_ticks);
    double least =
        fmax(count.value - reach, count.value * running_share); // what was really counted
    return (struct estimate){count.value, fmin(count.low, least),
                             fmax(count.high, count.value + reach)};
}

// The beta distribution function, by its continued fraction (DLMF 8.17.22) and Lentz's method.
static double beta_below(double x, double a, double b) {
    bool mirrored = x > (a + 1) / (a + b + 2); // the fraction converges quickly only below that
    if (mirrored) {
        double first = a;
        x = 1 - x, a = b, b = first;
    }
    double fraction = 1, c = 1, d = 0;
    for (int step = 1; step < 100000 && fabs(c * d - 1) > 1e-12; step++) {
        double m = step >> 1;
        double term =
            (step & 1 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + step - 1) * (a + step));
        d = 1 / (1 + term * d);
        c = 1 + term / c;
        fraction *= c * d;
    }
    double front = exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / a;
    return mirrored ? 1 - front / fraction : front / fraction;
}

static double beta_quantile(double probability, double a, double b) {
    double low = 0, high = 1;
    for (int step = 0; step < 36; step++) {
        double middle = (low + high) / 2;
        *(beta_below(middle, a, b) < probability ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

struct estimate estimate_share(double hits, double samples, size_t rows) {
    double tail = 0.025 / (double)rows, others = samples - hits;
    return (struct estimate){hits / samples, hits > 0 ? beta_quantile(tail, hits, others + 1) : 0,
                             others > 0 ? beta_quantile(1 - tail, hits + 1, others) : 1};
}

void estimate_event(struct measured_event *event) {
    double *values = memory_new(event->readings.count, sizeof *values);
    double enabled = 0, running = 0;
    event->runs = 0;
    vector_each (reading, &event->readings) {
        if (!reading->running)
            continue;
        double scale = fmax(1, (double)reading->enabled / (double)reading->running);
        values[event->runs++] = (double)reading->raw * scale;
        enabled += (double)reading->running * scale;
        running += (double)reading->running;
    }
    event->count = estimate_mean(values, event->runs);
    event->running_share = event->runs ? running / enabled : 0;
    event->status = !event->runs        ? STATUS_NOT_COUNTED
                    : running < enabled ? STATUS_SCALED
                                        : STATUS_COUNTED;
    free(values);
}

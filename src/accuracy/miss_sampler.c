#include "accuracy/miss_sampler.h"

#include "base/number.h"

#include <math.h>
#include <stdbool.h>

enum {
    BATCH = 1 << 20,
    DEFAULT_SAMPLES = 4096,
};

// The first prime from each power of two on. A prime is in step with few loops.
static const uint64_t periods[] = {
    1,        2,        5,        11,        17,        37,        67,         131,
    257,      521,      1031,     2053,      4099,      8209,      16411,      32771,
    65537,    131101,   262147,   524309,    1048583,   2097169,   4194319,    8388617,
    16777259, 33554467, 67108879, 134217757, 268435459, 536870923, 1073741827, 2147483659};

static uint64_t random_below(struct miss_sampler *sampler, uint64_t bound) {
    return number_random(&sampler->random) % bound;
}

void miss_sampler_begin(struct miss_sampler *sampler, uint64_t period, double jitter,
                        uint64_t seed) {
    *sampler = (struct miss_sampler){.jitter = jitter, .random = seed, .period = period};
    sampler->chosen.next = period ? random_below(sampler, period) : 0;
    for (size_t i = COUNT_OF(periods); i--;) {
        struct period_setting *setting =
            vector_push(&sampler->settings, (struct period_setting){.period = periods[i]});
        for (size_t phase = 0; phase < PHASES; phase++)
            setting->phases[phase].next = random_below(sampler, setting->period);
    }
}

static void sample_waiting(struct miss_sampler *sampler, struct miss_counter *counter,
                           uint64_t period) {
    uint64_t first = sampler->total - sampler->waiting.count;
    uint64_t reach = (uint64_t)ceil(sampler->jitter * (double)period);
    reach = reach < period ? reach : period - 1;
    while (counter->next < sampler->total) {
        vector_push(&counter->places, sampler->waiting.items[counter->next - first]);
        counter->next += period - reach + (reach ? random_below(sampler, 2 * reach + 1) : 0);
    }
}

static void count_places(struct miss_sampler *sampler, const struct miss_counter *counter) {
    vector_each (place, &counter->places)
        ++*vector_reach(&sampler->samples, *place);
}

static void setting_free(struct period_setting *setting) {
    for (size_t phase = 0; phase < PHASES; phase++)
        vector_free(&setting->phases[phase].places);
}

static void flush(struct miss_sampler *sampler) {
    size_t kept = 0;
    vector_each (setting, &sampler->settings) {
        if (sampler->total / setting->period > MOST_SAMPLES) {
            setting_free(setting);
            continue;
        }
        for (size_t phase = 0; phase < PHASES; phase++)
            sample_waiting(sampler, &setting->phases[phase], setting->period);
        kept++;
    }
    sampler->settings.count = kept;
    if (sampler->period) {
        sample_waiting(sampler, &sampler->chosen, sampler->period);
        count_places(sampler, &sampler->chosen);
        sampler->chosen.places.count = 0;
    }
    sampler->waiting.count = 0;
}

void miss_sampler_add(struct miss_sampler *sampler, uint32_t place) {
    vector_push(&sampler->waiting, place);
    if (++sampler->total % BATCH == 0)
        flush(sampler);
}

void miss_sampler_end(struct miss_sampler *sampler) {
    flush(sampler);
    size_t kept = 0;
    vector_each (setting, &sampler->settings) {
        if (setting->period <= sampler->total)
            sampler->settings.items[kept++] = *setting;
        else
            setting_free(setting);
    }
    sampler->settings.count = kept;
    vector_each (setting, &sampler->settings) {
        bool enough = sampler->total / setting->period >= DEFAULT_SAMPLES || setting->period == 1;
        if (enough && !sampler->period) {
            sampler->period = setting->period;
            count_places(sampler, &setting->phases[0]);
        }
    }
}

void miss_sampler_free(struct miss_sampler *sampler) {
    vector_each (setting, &sampler->settings)
        setting_free(setting);
    vector_free(&sampler->settings);
    vector_free(&sampler->waiting);
    vector_free(&sampler->chosen.places);
    vector_free(&sampler->samples);
}

// A machine as keys and values in text.
#include "base/memory.h"
#include "sim/machine/machine.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum spelling {
    SPELL_SIZE,
    SPELL_NUMBER,
    SPELL_POSITIVE,
    SPELL_WAYS,
    SPELL_SETS,
    SPELL_LINE,
    SPELL_FRACTION,
    SPELL_WORD,
};

struct key_field {
    const char *name;
    size_t offset, width;
    enum spelling spelling;
    const char *const *words; // ending in NULL: by value, or the names of a fraction's unit
};

static const char *const POLICIES[] = {"lru",   "fifo", "plru", "nru", "random",
                                       "srrip", "mru",  "opt",  NULL};
_Static_assert(COUNT_OF(POLICIES) == POLICY_COUNT + 1, "every policy has a name");
static const char *const WRITES[] = {"back", "through", NULL};
static const char *const NO_YES[] = {"no", "yes", NULL};
static const char *const INCLUSIONS[] = {"none", "inclusive", "exclusive", NULL};
static const char *const PREFETCHERS[] = {"none", "next-line", "stream", NULL};
static const char *const PLACEMENTS[] = {"virtual", "random", NULL};
static const char *const HUGE_PAGES[] = {"never", "madvise", "always", NULL};
static const char *const WRITE_BACKS[] = {"quiet", "before", "after", NULL};
static const char *const PROTOCOLS[] = {"invalidate", "mesi", "msi", NULL};
static const char *const CYCLES[] = {"cycles", "cycle", NULL};
static const char *const GIGAHERTZ[] = {"GHz", NULL};
static const char *const BANDWIDTH[] = {"GB/s", NULL};
static const char *const INSTRUCTIONS[] = {"instructions", NULL};
static const char *const AT_ONCE[] = {"at once", NULL};

#define MEMBER(type, member) offsetof(struct type, member), sizeof((struct type *)0)->member

static const struct key_field CACHE_FIELDS[] = {
    {"size", MEMBER(machine_cache, size), SPELL_SIZE, NULL},
    {"ways", MEMBER(machine_cache, ways), SPELL_WAYS, NULL},
    {"line", MEMBER(machine_cache, line), SPELL_LINE, NULL},
    {"policy", MEMBER(machine_cache, policy), SPELL_WORD, POLICIES},
    {"write", MEMBER(machine_cache, write_through), SPELL_WORD, WRITES},
    {"allocate", MEMBER(machine_cache, allocate), SPELL_WORD, NO_YES},
    {"inclusion", MEMBER(machine_cache, inclusion), SPELL_WORD, INCLUSIONS},
    {"prefetch", MEMBER(machine_cache, prefetch), SPELL_WORD, PREFETCHERS},
    {"sets", MEMBER(machine_cache, sets), SPELL_SETS, NULL},
    {"victims", MEMBER(machine_cache, victims), SPELL_NUMBER, NULL},
    {"latency", MEMBER(machine_cache, latency), SPELL_FRACTION, CYCLES},
};
static const struct key_field L1D_FIELDS[] = {
    {"unified", MEMBER(machine, unified), SPELL_WORD, NO_YES},
};
static const struct key_field L2_FIELDS[] = {
    {"bandwidth", MEMBER(machine, timing.l2_bandwidth), SPELL_FRACTION, BANDWIDTH},
};
static const struct key_field L3_FIELDS[] = {
    {"bandwidth", MEMBER(machine, timing.l3_bandwidth), SPELL_FRACTION, BANDWIDTH},
};
static const struct key_field TLB_FIELDS[] = {
    {"entries", MEMBER(machine_tlb, entries), SPELL_NUMBER, NULL},
    {"ways", MEMBER(machine_tlb, ways), SPELL_WAYS, NULL},
    {"policy", MEMBER(machine_tlb, policy), SPELL_WORD, POLICIES},
    {"latency", MEMBER(machine_tlb, latency), SPELL_FRACTION, CYCLES},
};
static const struct key_field MEMORY_FIELDS[] = {
    {"page", MEMBER(machine, page), SPELL_SIZE, NULL},
    {"huge", MEMBER(machine, huge), SPELL_WORD, HUGE_PAGES},
    {"split_huge", MEMBER(machine, splits_huge), SPELL_WORD, NO_YES},
    {"placement", MEMBER(machine, random_placement), SPELL_WORD, PLACEMENTS},
    {"zero_page", MEMBER(machine, zero_page), SPELL_WORD, NO_YES},
    {"seed", MEMBER(machine, seed), SPELL_NUMBER, NULL},
    {"writebacks", MEMBER(machine, write_backs), SPELL_WORD, WRITE_BACKS},
    {"data_only", MEMBER(machine, data_only), SPELL_WORD, NO_YES},
    {"latency", MEMBER(machine, memory_latency), SPELL_FRACTION, CYCLES},
    {"walk", MEMBER(machine, walk_latency), SPELL_FRACTION, CYCLES},
    {"bandwidth", MEMBER(machine, timing.memory_bandwidth), SPELL_FRACTION, BANDWIDTH},
    {"parallel_misses", MEMBER(machine, timing.parallel_misses), SPELL_NUMBER, NULL},
    {"parallel_walks", MEMBER(machine, timing.parallel_walks), SPELL_FRACTION, AT_ONCE},
    {"fault", MEMBER(machine, timing.fault), SPELL_FRACTION, CYCLES},
};
static const struct key_field CORE_FIELDS[] = {
    {"frequency", MEMBER(machine, timing.frequency), SPELL_FRACTION, GIGAHERTZ},
    {"width", MEMBER(machine, timing.width), SPELL_FRACTION, INSTRUCTIONS},
    {"window", MEMBER(machine, timing.window), SPELL_NUMBER, NULL},
    {"mispredict", MEMBER(machine, timing.mispredict), SPELL_FRACTION, CYCLES},
    {"forward", MEMBER(machine, timing.forward), SPELL_FRACTION, CYCLES},
    {"float", MEMBER(machine, timing.floating), SPELL_FRACTION, CYCLES},
    {"divide", MEMBER(machine, timing.divide), SPELL_FRACTION, CYCLES},
};
static const struct key_field PREFETCHER_FIELDS[] = {
    {"distance", MEMBER(machine, timing.prefetch_distance), SPELL_NUMBER, NULL},
    {"stride", MEMBER(machine, timing.prefetch_stride), SPELL_NUMBER, NULL},
    {"streams", MEMBER(machine, timing.prefetch_streams), SPELL_NUMBER, NULL},
};
static const struct key_field THREADS_FIELDS[] = {
    {"quantum", MEMBER(machine, quantum), SPELL_POSITIVE, NULL},
    {"protocol", MEMBER(machine, protocol), SPELL_WORD, PROTOCOLS},
};

static const struct key_section {
    const char *name;
    size_t offset;
    const struct key_field *fields;
    size_t field_count;
} SECTIONS[] = {
    {"l1i", offsetof(struct machine, caches[LEVEL_L1I]), CACHE_FIELDS, COUNT_OF(CACHE_FIELDS)},
    {"l1d", offsetof(struct machine, caches[LEVEL_L1D]), CACHE_FIELDS, COUNT_OF(CACHE_FIELDS)},
    {"l1d", 0, L1D_FIELDS, COUNT_OF(L1D_FIELDS)},
    {"l2", offsetof(struct machine, caches[LEVEL_L2]), CACHE_FIELDS, COUNT_OF(CACHE_FIELDS)},
    {"l2", 0, L2_FIELDS, COUNT_OF(L2_FIELDS)},
    {"l3", offsetof(struct machine, caches[LEVEL_L3]), CACHE_FIELDS, COUNT_OF(CACHE_FIELDS)},
    {"l3", 0, L3_FIELDS, COUNT_OF(L3_FIELDS)},
    {"itlb", offsetof(struct machine, tlbs[LEVEL_ITLB]), TLB_FIELDS, COUNT_OF(TLB_FIELDS)},
    {"dtlb", offsetof(struct machine, tlbs[LEVEL_DTLB]), TLB_FIELDS, COUNT_OF(TLB_FIELDS)},
    {"stlb", offsetof(struct machine, tlbs[LEVEL_STLB]), TLB_FIELDS, COUNT_OF(TLB_FIELDS)},
    {"memory", 0, MEMORY_FIELDS, COUNT_OF(MEMORY_FIELDS)},
    {"threads", 0, THREADS_FIELDS, COUNT_OF(THREADS_FIELDS)},
    {"core", 0, CORE_FIELDS, COUNT_OF(CORE_FIELDS)},
    {"prefetcher", 0, PREFETCHER_FIELDS, COUNT_OF(PREFETCHER_FIELDS)},
};

// Other ways to write a word.
static const char *const SYNONYMS[][2] = {{"true", "yes"},
                                          {"on", "yes"},
                                          {"1", "yes"},
                                          {"false", "no"},
                                          {"off", "no"},
                                          {"0", "no"},
                                          {"write-back", "back"},
                                          {"write-through", "through"},
                                          {"nextline", "next-line"},
                                          {"belady", "opt"}};

size_t machine_key_count(void) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
        count += SECTIONS[i].field_count;
    return count;
}

// The key's field, with its offset from the start of the machine.
static struct key_field field_of(size_t key, const char **section_name) {
    const struct key_section *section = SECTIONS;
    for (; key >= section->field_count; section++)
        key -= section->field_count;
    struct key_field field = section->fields[key];
    field.offset += section->offset;
    if (section_name)
        *section_name = section->name;
    return field;
}

struct numeral machine_key_name(size_t key) {
    const char *section;
    struct key_field field = field_of(key, &section);
    struct numeral name;
    stpcpy(stpcpy(stpcpy(name.text, section), "."), field.name);
    return name;
}

// The cache that the field is in, or CACHE_LEVELS.
static enum cache_level cache_of_field(const struct key_field *field) {
    size_t index =
        (field->offset - offsetof(struct machine, caches)) / sizeof(struct machine_cache);
    return index < CACHE_LEVELS ? (enum cache_level)index : CACHE_LEVELS;
}

// Of a cache that may be impossible.
static uint64_t count_sets(const struct machine_cache *cache) {
    if (cache->ways == WAYS_FULL || !cache->line)
        return cache->size != 0;
    return cache->size / cache->line / cache->ways;
}

struct numeral machine_get(const struct machine *machine, size_t key) {
    struct key_field field = field_of(key, NULL);
    const void *place = (const char *)machine + field.offset;
    uint64_t value = field.width == 1   ? *(const bool *)place
                     : field.width == 4 ? *(const uint32_t *)place
                                        : *(const uint64_t *)place;
    struct numeral out = {"full"};
    if (field.spelling == SPELL_SIZE)
        return number_format_size(value);
    if (field.spelling == SPELL_SETS)
        value = count_sets(&machine->caches[cache_of_field(&field)]);
    if (field.spelling == SPELL_FRACTION)
        snprintf(out.text, sizeof out.text, "%.10g", (double)value / LATENCY_UNIT);
    else if (field.spelling == SPELL_WORD)
        snprintf(out.text, sizeof out.text, "%s", field.words[value]);
    else if (field.spelling != SPELL_WAYS || value != WAYS_FULL)
        snprintf(out.text, sizeof out.text, "%" PRIu64, value);
    return out;
}

bool machine_equal(const struct machine *a, const struct machine *b) {
    for (size_t key = 0; key < machine_key_count(); key++)
        if (strcmp(machine_get(a, key).text, machine_get(b, key).text) != 0)
            return false;
    return true;
}

static int fold(char letter) {
    return letter == '_' ? '-' : tolower((unsigned char)letter);
}

// The edit distance, ignoring letter case and the spaces around `typed`.
static size_t distance(const char *typed, const char *known) {
    while (isspace((unsigned char)*typed))
        typed++;
    size_t typed_length = strlen(typed), length = strlen(known);
    while (typed_length && isspace((unsigned char)typed[typed_length - 1]))
        typed_length--;
    size_t row[sizeof(struct numeral)];
    if (typed_length >= COUNT_OF(row))
        return typed_length;
    for (size_t j = 0; j < COUNT_OF(row); j++)
        row[j] = j;
    for (size_t i = 0; i < typed_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (fold(typed[i]) != fold(known[j - 1]));
            size_t skipped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < skipped ? replaced : skipped;
        }
    }
    return row[length];
}

bool machine_key_find(const char *name, size_t *key, struct error *error) {
    for (*key = 0; *key < machine_key_count(); ++*key)
        if (strcasecmp(name, machine_key_name(*key).text) == 0)
            return true;
    size_t nearest = 0, least = SIZE_MAX;
    for (size_t i = 0; i < machine_key_count(); i++) {
        size_t edits = distance(name, machine_key_name(i).text);
        // Between l1i and l1d, people mean l1d.
        if (edits < least || (edits == least && nearest + COUNT_OF(CACHE_FIELDS) == i &&
                              nearest < COUNT_OF(CACHE_FIELDS))) {
            nearest = i;
            least = edits;
        }
    }
    *key = nearest;
    if (!least)
        return true;
    if (least <= 3)
        return error_set(error, "unknown machine key '%.60s'; did you mean '%s'?", name,
                         machine_key_name(nearest).text);
    return error_set(
        error,
        "unknown machine key '%.60s'; l1i, l1d, l2 and l3 have .size, .sets, .ways, .line, "
        ".policy, .write, .allocate, .inclusion, .prefetch, .victims and .latency; itlb, dtlb and "
        "stlb have .entries, .ways, .policy and .latency; memory has .page, .huge, .split_huge, "
        ".placement, .zero_page, .seed, .writebacks, .data_only, .latency, .walk, "
        ".parallel_misses, "
        ".parallel_walks and .fault; l2, l3 and memory have .bandwidth; threads has .quantum and "
        ".protocol; core has .frequency, .width, .window, .mispredict, .forward, .float and "
        ".divide; prefetcher has .distance, .stride and .streams",
        name);
}

struct numeral machine_get_named(const struct machine *machine, const char *name) {
    size_t key;
    machine_key_find(name, &key, &(struct error){0});
    return machine_get(machine, key);
}

static bool parse_word(const char *const *words, const char *text, uint64_t *value,
                       struct error *error) {
    const char *meant = text;
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++)
        if (!distance(text, SYNONYMS[i][0]))
            meant = SYNONYMS[i][1];
    char choices[128];
    int length = 0;
    for (*value = 0; words[*value]; ++*value) {
        if (!distance(meant, words[*value]))
            return true;
        const char *separator = !length ? "" : words[*value + 1] ? ", " : " or ";
        length += snprintf(choices + length, sizeof choices - (size_t)length, "%s%s", separator,
                           words[*value]);
    }
    return error_set(error, "must be %s, not '%.60s'", choices, text);
}

static bool parse_fraction(const char *const *units, const char *text, uint64_t *value,
                           struct error *error) {
    char *end;
    double parts = round(strtod(text, &end) * LATENCY_UNIT);
    bool unit_fits = !distance(end, "");
    for (const char *const *unit = units; *unit; unit++)
        unit_fits |= !distance(end, *unit);
    if (end == text || !(parts >= 0 && parts <= 1e6 * LATENCY_UNIT) || !unit_fits)
        return error_set(error, "must be from 0 to 1000000 %s, such as 4 or 1.5, not '%.60s'",
                         units[0], text);
    *value = (uint64_t)parts;
    return true;
}

static bool parse_value(const struct key_field *field, const char *text, uint64_t *value,
                        struct error *error) {
    if (field->spelling == SPELL_WORD)
        return parse_word(field->words, text, value, error);
    if (field->spelling == SPELL_FRACTION)
        return parse_fraction(field->words, text, value, error);
    if (field->spelling == SPELL_WAYS && !distance(text, "full")) {
        *value = WAYS_FULL;
        return true;
    }
    bool parsed = number_parse_size(text, value, error);
    if (field->spelling == SPELL_WAYS && (!parsed || !*value))
        return error_set(error, "must be a number from 1 up, or full, not '%.60s'", text);
    if (field->spelling == SPELL_POSITIVE && (!parsed || !*value))
        return error_set(error, "must be a number from 1 up, not '%.60s'", text);
    if (parsed && field->width == 4 && *value > UINT32_MAX)
        return error_set(error, "'%.60s' is too large", text);
    return parsed;
}

static void note_given(struct machine_cache *cache, enum spelling spelling) {
    cache->size_given |= spelling == SPELL_SIZE;
    cache->sets_given |= spelling == SPELL_SETS;
    if (spelling == SPELL_SIZE && !cache->sets_given)
        cache->sets = 0;
    if (spelling == SPELL_SETS && !cache->size_given && !cache->sets)
        cache->size = 0;
}

// After every key, so that their order does not matter.
static void derive_geometry(struct machine *machine) {
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        struct machine_cache *cache = &machine->caches[level];
        if (cache->line_of_l1d)
            cache->line = machine->caches[LEVEL_L1D].line;
        if (cache->sets && !cache->size_given && cache->ways != WAYS_FULL &&
            __builtin_mul_overflow((uint64_t)cache->sets * cache->ways, cache->line, &cache->size))
            cache->size = UINT64_MAX;
    }
}

void machine_inherit(struct machine *machine) {
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        machine->caches[level].size_given = machine->caches[level].sets_given = false;
}

bool machine_set(struct machine *machine, const char *key, const char *value, struct error *error) {
    size_t index;
    if (!machine_key_find(key, &index, error))
        return false;
    struct key_field field = field_of(index, NULL);
    enum cache_level level = cache_of_field(&field);
    bool of_l1d = field.spelling == SPELL_LINE && !distance(value, "l1d");
    uint64_t number = machine->caches[LEVEL_L1D].line;
    if (!of_l1d && !parse_value(&field, value, &number, error))
        return error_prefix(error, "%s", machine_key_name(index).text);
    void *place = (char *)machine + field.offset;
    if (field.width == 1)
        *(bool *)place = number;
    else if (field.width == 4)
        *(uint32_t *)place = (uint32_t)number;
    else
        *(uint64_t *)place = number;
    if (field.spelling == SPELL_LINE)
        machine->caches[level].line_of_l1d = of_l1d;
    if (level < CACHE_LEVELS)
        note_given(&machine->caches[level], field.spelling);
    derive_geometry(machine);
    return true;
}

// A comma between digits, as in 32,768, stays in its value, so that the message can name it.
static char *next_setting(char **rest) {
    char *setting = *rest, *comma = strchr(setting, ',');
    while (comma && isdigit((unsigned char)comma[1]))
        comma = strchr(comma + 1, ',');
    *rest = comma ? comma + 1 : NULL;
    if (comma)
        *comma = '\0';
    return setting;
}

bool machine_set_list(struct machine *machine, const char *list, struct error *error) {
    char *copy = string_copy(list), *rest = copy;
    bool ok = true;
    while (ok && rest) {
        char *value = next_setting(&rest), *key = strsep(&value, "=");
        if (value)
            ok = machine_set(machine, key, value, error);
        else if (distance(key, ""))
            ok = error_set(error, "'%.60s' is not KEY=VALUE, such as l1d.size=32K", key);
    }
    free(copy);
    return ok;
}

bool machine_set_cachegrind(struct machine *machine, const char *option, const char *value,
                            struct error *error) {
    bool last = !strcasecmp(option, "LL");
    const char *level = last ? "l3" : !strcasecmp(option, "I1") ? "l1i" : "l1d";
    char *copy = string_copy(value), *rest = copy;
    char *size = strsep(&rest, ","), *ways = strsep(&rest, ","), *line = strsep(&rest, ",");
    bool ok = line && !rest;
    if (ok) {
        char *list = string_format("%s.size=%s,%s.ways=%s,%s.line=%s%s", level, size, level, ways,
                                   level, line, last ? ",l2.size=0" : "");
        ok = machine_set_list(machine, list, error);
        free(list);
    } else {
        error_format(error, "must be SIZE,WAYS,LINE, such as 32768,8,64, not '%.60s'", value);
    }
    free(copy);
    return ok || error_prefix(error, "--%s", option);
}

#include "sim/random_stream.h"

#include "support/test.h"

enum {
    SHARED_BLOCKS = 12, // after them, each thread has one to itself
    INSTRUCTIONS = 14,
    SLOTS = 3,
    THREADS = 80,
    BLOCKS = SHARED_BLOCKS + THREADS,
    RECORDS = 60,
    PAGE = 4096,
    AREA_PAGES = 24,
    HUGE_AREA_PAGES = 6, // huge ones
};

static const uint64_t CODE = 0x7f0000401000, BIAS = 0x7f0000400000;
// Data lies at both ends of memory, among the code, and far apart at a power of two.
static const uint64_t AREAS[] = {0, CODE, 0x555500000000, 0x555600000000,
                                 -(uint64_t)PAGE *AREA_PAGES};

// For a stream with huge pages. Some of the code lies in the third, and some in the fourth.
static const uint64_t HUGE_AREA = BIAS - 3 * (uint64_t)MACHINE_HUGE_PAGE;

static uint64_t below(uint64_t *seed, uint64_t limit) {
    return test_random(seed) % limit;
}

#define PICK(seed, ...)                                                                            \
    ((const uint32_t[]){__VA_ARGS__}[below(seed, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))])

static uint32_t random_ways(uint64_t *seed, bool every_key) {
    return every_key && !below(seed, 8) ? PICK(seed, 130, 256)
                                        : PICK(seed, 1, 2, 3, 4, 4, 8, 8, 11, 12, 16, 20, 40, 72);
}

static enum policy random_policy(uint64_t *seed, uint32_t ways) {
    enum policy policy =
        below(seed, 2) ? POLICY_LRU : below(seed, POLICY_OPT); // which needs passes
    return policy == POLICY_PLRU && !number_is_power_of_two(ways) ? POLICY_NRU : policy;
}

static struct machine_cache random_cache(uint64_t *seed, uint32_t line, bool every_key) {
    uint32_t ways = random_ways(seed, every_key);
    uint32_t sets = ways > 16 ? PICK(seed, 1, 2) : PICK(seed, 1, 2, 3, 4, 7, 8, 16);
    struct machine_cache cache = {below(seed, 10) ? (uint64_t)sets * ways * line : 0, ways, line,
                                  .allocate = true};
    if (!every_key)
        return cache;
    cache.policy = random_policy(seed, ways);
    cache.write_through = !below(seed, 5);
    cache.allocate = below(seed, 5);
    cache.inclusion = below(seed, 3);
    cache.prefetch = PICK(seed, PREFETCH_NONE, PREFETCH_NONE, PREFETCH_NEXT_LINE, PREFETCH_STREAM);
    return cache;
}

struct machine random_machine(uint64_t seed, bool every_key) {
    struct machine machine;
    struct error error;
    do {
        machine = (struct machine){.page = PICK(&seed, PAGE, PAGE, PAGE, 4 * PAGE, 2 << 20),
                                   .unified = !below(&seed, 6),
                                   .random_placement = every_key && !below(&seed, 4),
                                   .zero_page = every_key && !below(&seed, 4),
                                   .seed = seed};
        uint32_t line = PICK(&seed, 2, 4, 16, 32, 64, 64, 64, 64, 256);
        for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
            line = below(&seed, 6) ? line : PICK(&seed, 16, 64, 128);
            machine.caches[level] = random_cache(&seed, line, every_key);
        }
        for (enum tlb_level level = 0; level < TLB_LEVELS; level++) {
            uint32_t ways = random_ways(&seed, every_key);
            machine.tlbs[level] =
                (struct machine_tlb){below(&seed, 12) ? ways * PICK(&seed, 1, 1, 2, 3) : 0, ways,
                                     every_key ? random_policy(&seed, ways) : POLICY_LRU};
        }
    } while (!machine_validate(&machine, &error));
    return machine;
}

struct machine random_exercise_machine(uint64_t seed) {
    struct machine machine;
    struct error error;
    do {
        machine = random_machine(test_random(&seed), true);
        machine.page = below(&seed, 3) ? machine.page : PICK(&seed, 16, 64, 256);
        machine.data_only = below(&seed, 2);
        machine.write_backs = below(&seed, 3);
        machine.protocol = below(&seed, 3);
        uint32_t line = PICK(&seed, 1, 4, 16, 64, 64);
        bool includes = !below(&seed, 3);
        for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
            struct machine_cache *cache = &machine.caches[level];
            if (machine.protocol && level < LEVEL_L3)
                *cache = random_cache(&seed, line, false);
            else if (below(&seed, 2))
                *cache = random_cache(&seed, line, true);
            cache->size = level != LEVEL_L1D && !below(&seed, 3) ? 0 : cache->size;
            cache->inclusion = includes ? below(&seed, 3) : INCLUSION_NONE;
            cache->victims = includes ? 0 : PICK(&seed, 0, 0, 0, 1, 4, 140);
        }
        for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
            machine.tlbs[level].entries *= below(&seed, 2);
    } while (!machine_validate(&machine, &error));
    return machine;
}

struct machine random_common_machine(uint64_t seed) {
    struct machine machine = {.page = PAGE};
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        uint32_t ways = PICK(&seed, 1, 2, 3, 4, 8, 8, 8, 12, 16, 20);
        uint64_t sets = level < LEVEL_L2 ? PICK(&seed, 1, 2, 2, 4) : PICK(&seed, 1, 3, 4, 16);
        machine.caches[level] =
            (struct machine_cache){sets * ways * 64, ways, 64, .allocate = true};
    }
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++) {
        uint32_t ways = PICK(&seed, 1, 2, 2, 2, 3, 4, 4, 4, 12, 64);
        machine.tlbs[level] = (struct machine_tlb){ways * PICK(&seed, 1, 2, 2), ways, POLICY_LRU};
    }
    return machine;
}

struct player {
    uint64_t seed;
    struct stream_sink *sink;
    uint32_t thread, thread_count, process_count;
    uint32_t process_of[THREADS];
    bool ended[THREADS], inside[THREADS];
    uint64_t cursors[SLOTS + 1];
    bool steady, huge;
    struct stream_block blocks[BLOCKS];
    struct block_instruction instructions[BLOCKS][INSTRUCTIONS];
    struct block_access accesses[BLOCKS][2 * INSTRUCTIONS];
};

static bool one_in(struct player *player, uint64_t count) {
    return !below(&player->seed, count);
}

static uint64_t random_huge_page(struct player *player) {
    return HUGE_AREA + MACHINE_HUGE_PAGE * below(&player->seed, HUGE_AREA_PAGES);
}

static uint64_t random_page(struct player *player) {
    if (player->huge && !one_in(player, 4))
        return random_huge_page(player) +
               PAGE * (uint64_t)PICK(&player->seed, 0, 0, 1, 70, 511, 511);
    uint64_t area = AREAS[below(&player->seed, COUNT_OF(AREAS))];
    return area + PAGE * below(&player->seed, one_in(player, 2) ? 2 : AREA_PAGES);
}

// Mostly near the last address from this cursor.
static uint64_t next_address(struct player *player, unsigned cursor) {
    uint64_t *address = &player->cursors[cursor];
    if (one_in(player, 16))
        *address = random_page(player) + 8 * below(&player->seed, one_in(player, 2) ? 16 : 512);
    return *address += (int32_t)PICK(&player->seed, 0, 0, 0, 8, 8, 8, 8, -8, 64, -64, 3, 5);
}

static uint16_t random_size(struct player *player) {
    return one_in(player, 100) ? 300 : PICK(&player->seed, 1, 2, 4, 4, 8, 8, 8, 8, 16, 32, 64);
}

static uint64_t random_code(struct player *player) {
    return (player->huge ? BIAS : CODE) + PAGE * below(&player->seed, 5) -
           below(&player->seed, 150);
}

static struct block_access random_block_access(struct player *player) {
    if (player->steady && !one_in(player, 12))
        return (struct block_access){PICK(&player->seed, 0, 0, 0, 4, 8, 64), 4,
                                     1 + below(&player->seed, SLOTS), one_in(player, 3)};
    uint8_t slot = below(&player->seed, SLOTS + 1);
    uint64_t offset = slot ? 8 * below(&player->seed, 5) - 16 : next_address(player, 0);
    uint8_t kind = one_in(player, 150) ? ACCESS_FLUSH : one_in(player, 3);
    return (struct block_access){one_in(player, 20) ? offset + (1ULL << 32) : offset,
                                 random_size(player), slot, kind};
}

static void define_block(struct player *player, uint32_t number) {
    struct block_instruction *instructions = player->instructions[number];
    struct block_access *accesses = player->accesses[number];
    uint32_t count = 1 + below(&player->seed, INSTRUCTIONS), access_count = 0;
    uint64_t start = random_code(player), address = start;
    for (uint32_t i = 0; i < count; i++) {
        instructions[i] = (struct block_instruction){
            address, 1 + below(&player->seed, 15),
            player->steady + PICK(&player->seed, 0, 0, 1, 1, 2 - player->steady)};
        for (unsigned n = 0; n < instructions[i].access_count; n++, access_count++) {
            accesses[access_count] = random_block_access(player);
            if (n && one_in(player, 2)) {
                accesses[access_count] = accesses[access_count - 1];
                accesses[access_count].kind = ACCESS_STORE;
            }
        }
        uint64_t next = address + instructions[i].length;
        next = one_in(player, 5) ? start : one_in(player, 8) ? random_code(player) : next;
        address = next == address ? address + instructions[i].length : next;
    }
    player->blocks[number] = (struct stream_block){number,       SLOTS + 1,    0,       BIAS, count,
                                                   access_count, instructions, accesses};
    player->blocks[number].one_thread = number >= SHARED_BLOCKS;
    player->sink->define(player->sink, &player->blocks[number]);
}

// Each slot of each block has low bits of its own, which it keeps for a long while.
static uint64_t steady_address(struct player *player, uint64_t number, unsigned slot) {
    uint64_t seed = number * SLOTS + slot, mask = PICK(&seed, 7, 15, 15, 63, 63);
    uint64_t address = one_in(player, 3) ? random_page(player) + below(&player->seed, 256)
                                         : next_address(player, slot);
    return one_in(player, 2000) ? address : (address & ~mask) | (8 * below(&seed, 8) & mask);
}

static uint32_t random_block(struct player *player) {
    return one_in(player, 8) ? SHARED_BLOCKS + player->thread : below(&player->seed, SHARED_BLOCKS);
}

static void play_records(struct player *player) {
    uint64_t words[RECORDS * (SLOTS + 1) + STREAM_MAX_RECORD_WORDS] = {0}, *end = words;
    uint64_t number = random_block(player);
    for (uint64_t left = 1 + below(&player->seed, RECORDS); left; left--) {
        *end++ = number = one_in(player, 4) ? random_block(player) : number;
        for (unsigned slot = 1; slot <= SLOTS; slot++)
            *end++ =
                player->steady ? steady_address(player, number, slot) : next_address(player, slot);
    }
    assert_ptr_equal(player->sink->records(player->sink, player->thread, words, end), end);
}

static void play_step(struct player *player) {
    struct access accesses[3];
    uint64_t address = random_code(player);
    struct stream_step step = {.site = {address, address - BIAS, 0},
                               .length = below(&player->seed, 16),
                               .access_count = below(&player->seed, 3),
                               .accesses = accesses,
                               .repeated = one_in(player, 4)};
    uint32_t element = PICK(&player->seed, 1, 4, 8);
    for (uint32_t i = 0; i < step.access_count; i++) {
        bool control = !step.repeated && one_in(player, 12);
        accesses[i] =
            (struct access){next_address(player, i), step.repeated ? element : random_size(player),
                            below(&player->seed, control ? ACCESS_DISCARD_ALL + 1 : 2)};
    }
    if (step.repeated) {
        step.repeats = below(&player->seed, 100);
        step.stride = one_in(player, 3) ? -(int64_t)element : element;
    }
    player->sink->step(player->sink, player->thread, &step);
}

static void announce(struct player *player, struct stream_event event) {
    event.thread = player->thread;
    event.process = player->process_of[player->thread];
    player->sink->event(player->sink, &event);
}

static void play_memory_event(struct player *player) {
    uint64_t *seed = &player->seed, start = AREAS[below(seed, 4)] + PAGE * below(seed, 3);
    struct stream_event event = {.kind = PICK(seed, STREAM_MAP, STREAM_MAP, STREAM_MAP,
                                              STREAM_UNMAP, STREAM_DISCARD, STREAM_MOVE,
                                              STREAM_OBJECT, STREAM_OBJECT, STREAM_OBJECT_END),
                                 .start = start,
                                 .target = start ^ (1ULL << 32 | 1ULL << 33),
                                 .anonymous = !one_in(player, 5),
                                 .object = OBJECT_HEAP,
                                 .site = {.offset = below(seed, 4)}};
    event.length = PAGE * (1 + below(seed, AREA_PAGES));
    announce(player, event);
}

// Most are of whole huge pages, and a new mapping mostly gets advice before it is touched.
static void play_huge_event(struct player *player) {
    uint64_t *seed = &player->seed;
    struct stream_event event = {PICK(seed, STREAM_MAP, STREAM_MAP, STREAM_MAP, STREAM_MAP,
                                      STREAM_UNMAP, STREAM_DISCARD, STREAM_MOVE, STREAM_MOVE,
                                      STREAM_HUGE_PAGES, STREAM_SMALL_PAGES, STREAM_MADE_HUGE,
                                      STREAM_PROTECT),
                                 .anonymous = !one_in(player, 10)};
    event.start = random_huge_page(player) + (one_in(player, 5) ? PAGE : 0);
    event.length = PICK(seed, PAGE, MACHINE_HUGE_PAGE, MACHINE_HUGE_PAGE, 2 * MACHINE_HUGE_PAGE,
                        2 * MACHINE_HUGE_PAGE);
    if (event.kind == STREAM_MOVE)
        event.target = event.start + (event.start < BIAS ? 3 : -3) * (int64_t)MACHINE_HUGE_PAGE +
                       (one_in(player, 4) ? PAGE : 0);
    else if (event.kind == STREAM_PROTECT)
        event.target = below(seed, 2);
    else if (one_in(player, 3))
        event.target = random_huge_page(player);
    announce(player, event);
    if (event.kind == STREAM_MAP && !event.target && !one_in(player, 4))
        announce(player, (struct stream_event){STREAM_HUGE_PAGES, .start = event.start,
                                               .length = event.length});
}

static void change_thread(struct player *player, const struct random_stream *plan) {
    uint32_t parent = player->thread;
    if (player->thread_count < plan->threads && !one_in(player, 4)) {
        player->thread = player->thread_count++;
        player->process_of[player->thread] =
            one_in(player, 5) ? player->process_count++ : player->process_of[parent];
        announce(player, (struct stream_event){.kind = STREAM_THREAD_START, .parent = parent});
        return;
    }
    if (parent && one_in(player, 12)) {
        announce(player, (struct stream_event){.kind = STREAM_THREAD_END});
        player->ended[parent] = true;
    }
    do
        player->thread = below(&player->seed, player->thread_count);
    while (player->ended[player->thread]);
}

static void play_round(struct player *player, const struct random_stream *plan) {
    for (unsigned batch = 0; batch <= plan->further_batches; batch++)
        play_records(player);
    play_step(player);
    if (one_in(player, 2))
        change_thread(player, plan);
    if (one_in(player, 4))
        play_memory_event(player);
    if (plan->huge && one_in(player, 2))
        play_huge_event(player);
    if (one_in(player, 3))
        announce(player,
                 (struct stream_event){.kind = one_in(player, 2) ? STREAM_CALL : STREAM_RETURN,
                                       .site = {.offset = below(&player->seed, 3)}});
    if (one_in(player, 20)) {
        uint32_t number = random_block(player);
        player->sink->forget(player->sink, number);
        define_block(player, number);
    }
    if (plan->region && one_in(player, 3)) {
        bool inside = player->inside[player->thread] ^= 1;
        announce(player,
                 (struct stream_event){.kind = inside ? STREAM_REGION_ENTER : STREAM_REGION_LEAVE});
    }
}

void random_stream_play(const struct random_stream *plan, struct stream_sink *sink) {
    struct player player = {.seed = plan->seed,
                            .sink = sink,
                            .thread_count = 1,
                            .process_count = 1,
                            .steady = plan->steady,
                            .huge = plan->huge};
    if (plan->region)
        announce(&player, (struct stream_event){.kind = STREAM_REGION, .path = "kernel"});
    announce(&player, (struct stream_event){.kind = STREAM_THREAD_START});
    for (uint32_t number = 0; number < BLOCKS; number++)
        define_block(&player, number);
    for (unsigned i = 0; plan->huge && i < 2 * HUGE_AREA_PAGES; i++)
        play_huge_event(&player);
    for (unsigned round = 0; round < plan->rounds; round++)
        play_round(&player, plan);
}

uint64_t random_trials(uint64_t count) {
    const char *factor = getenv("SIM_TRIALS");
    double scaled = (double)count * (factor ? strtod(factor, NULL) : 1);
    return scaled < 1 ? 1 : (uint64_t)scaled;
}

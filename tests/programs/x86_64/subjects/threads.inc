// The data whose order the tests look at, in adders.c, allocators.c and handovers.c.
enum {
    WATCHED = 0x10000000,
    ITEMS = 200,
    ITEM_BYTES = 1024,
    WATCHED_BYTES = ITEMS * ITEM_BYTES,
    BLOCK_BYTES = 5000, // too large for a thread's own cache of free blocks
    ADD_INSTRUCTIONS = 3, // in each round of an adder's loop, but for `xadd`
};

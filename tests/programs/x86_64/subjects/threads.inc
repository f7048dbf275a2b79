// Where handovers.c and adders.c keep the data whose order the tests look at.
enum {
    WATCHED = 0x10000000,
    ITEMS = 200,
    ITEM_BYTES = 1024,
    WATCHED_BYTES = ITEMS * ITEM_BYTES,
    ADD_INSTRUCTIONS = 3, // in each round of an adder's loop, but for `xadd`
};

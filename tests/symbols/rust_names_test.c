#include "support/test.h"
#include "symbols/symbols.h"

// As GNU c++filt gives them, but for the hashes, the lifetimes and the types of constants.
static const char *const cases[][3] = {
    {"_ZN5words7columns17h35b0d50faf22389cE.llvm.71", "words::columns", "words::columns"},
    {"_ZN48_$LT$a..Grid$LT$T$GT$$u20$as$u20$core..Clone$GT$5clone17h0123456789abcdefE",
     "<a::Grid<T> as core::Clone>::clone", "a::Grid::clone"},
    {"_RNCNvCs1a_4shop4mains_0B3_", "shop::main::{closure#1}", "shop::main::{closure#1}"},
    {"_RINvC1a3sumRShTmEAyj10_FG_dEuE", "a::sum::<&[u8], (u32,), [u64; 16], fn(f64)>", "a::sum"},
    {"_RNvXC1aINtB2_4GridlENtB2_4Walk4next", "<a::Grid<i32> as a::Walk>::next", "a::Grid::next"},
};

TEST(both_schemes_are_demangled_and_shortened) {
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = symbol_demangle(cases[i][0]), *shorter = symbol_shorten(name, 0);
        assert_string_equal(name, cases[i][1]);
        assert_string_equal(shorter, cases[i][2]);
        assert_true(symbol_matches(cases[i][0], cases[i][2]));
        free(shorter);
        free(name);
    }
}

TEST(a_damaged_name_stays_as_it_is) {
    const char *const damaged[] = {"_R", "_RB_", "_RNvB_1a", "_RNvC99a", "_RINvC1a1bA"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        char *name = symbol_demangle(damaged[i]);
        assert_string_equal(name, damaged[i]);
        free(name);
    }
}

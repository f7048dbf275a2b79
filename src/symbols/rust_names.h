// Rust's two schemes of mangling: the legacy one, which looks like C++'s, and v0.
#pragma once

// Without hashes and suffixes. NULL if it is not a well-formed Rust symbol. The caller frees it.
char *rust_demangle(const char *symbol);

# For __cxa_demangle. Named in full, because the short name comes only with a C++ compiler.
LIBRARIES += -l:libstdc++.so.6

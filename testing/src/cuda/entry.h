// How the stand-in driver finds and calls a kernel that was compiled for the host.
#pragma once
#include <mock>

namespace mock {

constexpr int MAX_PARAMETERS = 128;

struct Parameter {
    int size;
    bool is_pointer;
};

struct Entry {
    int count;
    Parameter parameters[MAX_PARAMETERS];
    // Takes a word for each parameter.
    void (*run)(uint3 global, uint3 local, const unsigned long* words);
};

}  // namespace mock

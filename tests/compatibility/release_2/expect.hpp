// The programs in this folder use every public name that release 2 added, spelled as that release
// spelled them; those of release 1 cover the rest. They are frozen: if one stops building or
// passing, mend the library. They share nothing with the other tests, so that no change elsewhere
// can weaken them.
#pragma once
#include <stdexcept>
#include <string>

#define EXPECT(...) \
  ((__VA_ARGS__)    \
       ? void()     \
       : throw std::logic_error{__FILE__ ":" + std::to_string(__LINE__) + ": " #__VA_ARGS__})

void use_algorithms();
void use_host();
void use_interop();
void use_memory();
void use_steps();
void use_teams();
void use_views();

// The programs in this folder use every public name and documented header of release 1, spelled as
// that release spelled them. They are frozen: if one stops building or passing, mend the library.
// They share nothing with the other tests, so that no change elsewhere can weaken them.
#pragma once
#include <stdexcept>
#include <string>

inline void expect(bool holds, const char* condition, const char* file, int line) {
  if (!holds) throw std::logic_error{file + (':' + std::to_string(line)) + ": " + condition};
}

#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

void use_algorithms();
void use_device_launches();
void use_fuse();
void use_graphs();
void use_interop();
void use_launches();
void use_memory();
void use_steps();

// Runs the random programs from two shared libraries at once. Each has its own static CUDA runtime,
// and the dynamic linker merges their inline functions.
#include <dlfcn.h>

#include <thread>
#include <vector>

#include "tests/support/testing.hpp"

TEST_CASE("random programs match the model under every engine") {
  const char* const asked = std::getenv("MUDA_LIKE_RANDOM_PROGRAMS");
  const auto programs =
      static_cast<unsigned>(asked != nullptr ? std::stoi(asked) : testing::scaled(200, 8));
  std::vector<void (*)(unsigned, unsigned, unsigned)> checks;
  for (const char* name : {"librandom_programs_a.so", "librandom_programs_b.so"}) {
    void* const library = dlopen(name, RTLD_NOW | RTLD_GLOBAL);
    REQUIRE_MESSAGE(library != nullptr, std::string{name});
    checks.push_back(
        reinterpret_cast<decltype(checks)::value_type>(dlsym(library, "check_random_programs")));
  }
  constexpr unsigned count = 4;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i) {
    threads.emplace_back([=] {
      testing::use_small_gpu_if_asked();
      CHECK_NOTHROW(checks[i / 2](i, count, programs));
    });
  }
}

#include <cstdlib>

#include "tools/benchmarks/bench.hpp"

void bench::build_time() {
  const auto compile = [](const std::string& source) {
    const std::string command = "'" NVCC "' -std=c++20 -arch=sm_90 --extended-lambda '-I" ROOT
                                "' -x cu -c -o /dev/null " +
                                source;
    return [command] {
      return time_us([&] { verify(std::system(command.c_str()) == 0, command); }) / 1e6;
    };
  };
  report("compiling a one-kernel program / an empty file", "s",
         compare(3, compile("'" ROOT "/tools/benchmarks/one_kernel.cu'"), compile("/dev/null")));
}

#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime_api.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "tests/support/testing.hpp"

namespace {

// doctest calls a run that matched no test a success.
struct CountsCases : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    ++ran;
    ConsoleReporter::test_case_end(stats);
  }
  static inline int ran = 0;
};

}  // namespace

REGISTER_REPORTER("counting", 0, CountsCases);

bool testing::ran_in_own_process(std::string* output, int status) {
  if (sanitized() || std::getenv("MUDA_LIKE_IS_CHILD") != nullptr) return false;
  const std::string command =
      "MUDA_LIKE_IS_CHILD=1 timeout 120 '" +
      std::filesystem::read_symlink("/proc/self/exe").string() +
      "' --minimal \"--test-case=" + doctest::getContextOptions()->currentTest->m_name + "\" 2>&1";
  FILE* const pipe = popen(command.c_str(), "r");
  REQUIRE(pipe != nullptr);
  std::string text;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) text += static_cast<char>(c);
  INFO(text);
  CHECK(pclose(pipe) == W_EXITCODE(status, 0));
  if (output != nullptr) *output = text;
  return true;
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (std::string_view{argv[i]} == "--poison") testing::poison_memory();
    if (std::string_view{argv[i]} != "--needs-gpu") continue;
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); count == 0) {
      std::printf("no usable GPU: %s\n", cudaGetErrorName(status));
      const char* const required = std::getenv("MUDA_LIKE_REQUIRE_GPU");
      return required != nullptr && std::string_view{required} == "1" ? 1 : 77;
    }
    testing::use_small_gpu_if_asked();
  }
  doctest::Context context{argc, argv};
  context.setOption("reporters", "counting");
  const int result = context.run();
  return CountsCases::ran == 0 && !context.shouldExit() ? 1 : result;
}

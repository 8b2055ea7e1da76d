#include <cstdio>
#include <muda_like/stream/stream.hpp>

#include "expect.hpp"

namespace {

void use_event_flags() {
  const muda_like::Stream stream;
  const muda_like::Event event;
  stream.record(event, cudaEventRecordExternal);
  stream.view().record(event, cudaEventRecordDefault);
  stream.view().wait(event, cudaEventWaitExternal);
  stream.synchronize();
  muda_like::throw_if_faulted();
  EXPECT(event.query());
}

}  // namespace

int main() try {
  // The first two need no GPU.
  for (const auto use : {use_views, use_host, use_event_flags, use_memory, use_steps, use_teams,
                         use_algorithms, use_interop}) {
    use();
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

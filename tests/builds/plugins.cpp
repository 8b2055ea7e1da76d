// Owners, streams, steps and faults pass between a program and plugins that each have their own
// copy of the library and of the CUDA runtime.
#include <dlfcn.h>

#include "muda_like/stream/stream.hpp"
#include "tests/support/testing.hpp"

using muda_like::StreamView;

namespace {

class Plugin {
 public:
  explicit Plugin(const char* name) : name_{name}, library_{dlopen(name, RTLD_NOW)} {
    REQUIRE(library_ != nullptr);
  }
  Plugin(const Plugin&) = delete;
  ~Plugin() {
    dlclose(library_);
    CHECK_MESSAGE(dlopen(name_, RTLD_NOW | RTLD_NOLOAD) == nullptr, "the plugin is still loaded");
  }

  template <class F>
  F* get(const char* name) const {
    return reinterpret_cast<F*>(dlsym(library_, name));
  }

 private:
  const char* name_;
  void* library_;
};

using StepFunction = void(StreamView);

}  // namespace

TEST_CASE("two plugins share owners and recordings and faults") {
  const muda_like::Stream stream;
  const Plugin a{"libplugin_a.so"};
  const Plugin b{"libplugin_b.so"};
  cudaMemPool_t pool = nullptr;
  std::uint64_t used = 1;
  b.get<void(void*)>("drop_buffer")(a.get<void*()>("make_buffer")());
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
  CHECK(used == 0);
  const auto replay = a.get<void(StepFunction*, StreamView)>("replay");
  replay(b.get<StepFunction>("cause_fault"), stream);
  CHECK_ERROR("1000 is too large", stream.synchronize());
  CHECK_ERROR("not allowed while recording", replay(b.get<StepFunction>("allocate"), stream));
}

TEST_CASE("a plugin can be loaded again and again") {
  const muda_like::Stream stream;
  // The last CUDA unit to go would print the faults, as at exit, and this program has none itself.
  const Plugin other{"libplugin_b.so"};
  for (int load = 0; load < 3; ++load) {
    {
      const Plugin plugin{"libplugin_a.so"};
      plugin.get<StepFunction>("cause_fault")(stream);
      CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
    }
    CHECK_ERROR("plugin.cu:12: the count 1000", stream.synchronize());
  }
}

TEST_CASE("what outlives a plugin needs none of its code") {
  const muda_like::Stream stream;
  void* temporary = nullptr;
  {
    const Plugin maker{"libplugin_a.so"};
    temporary = maker.get<void*(StreamView)>("make_temporary")(stream);
    maker.get<StepFunction>("capture_and_drop")(stream);
  }
  const Plugin heir{"libplugin_b.so"};
  heir.get<void(void*)>("drop_buffer")(temporary);
  CHECK_NOTHROW(heir.get<StepFunction>("capture_and_drop")(stream));
}

TEST_CASE("a plugin whose containers have another layout keeps a state of its own") {
  const muda_like::Stream stream;
  const Plugin plain{"libplugin_a.so"};
  const Plugin debug{"libdebug_plugin_a.so"};
  for (const Plugin* plugin : {&plain, &debug, &plain})
    CHECK_NOTHROW(plugin->get<StepFunction>("capture_and_drop")(stream));
}

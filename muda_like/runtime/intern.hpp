#pragma once
#include <string_view>
#include <unordered_set>

#include "muda_like/runtime/process.hpp"

namespace muda_like::detail {

/// Returns a copy of `text` that lasts until the process ends. A fault may be reported after the
/// buffer, step or shared library that it names is gone.
inline const char* intern(std::string text) {
  struct Texts {
    std::mutex lock;
    std::unordered_set<std::string> all;
  };
  Texts& texts = process_wide<Shared::texts, Texts>();
  const std::lock_guard guard{texts.lock};
  return texts.all.insert(std::move(text)).first->c_str();
}

/// Returns the lasting text `kind "name"`. Steps are often named anew for each launch, so a small
/// cache answers repeats with no lock and no heap memory.
inline const char* label_of(std::string_view kind, std::string_view name) {
  static thread_local std::string_view cache[256];
  std::string_view& label =
      cache[reinterpret_cast<std::uintptr_t>(name.data()) * 0x9E3779B97F4A7C15U >> 56];
  if (label.size() != kind.size() + name.size() + 3 || !label.starts_with(kind) ||
      label.substr(kind.size() + 2, name.size()) != name) {
    label = intern(std::string{kind}.append(" \"").append(name) + '"');
  }
  return label.data();
}

}  // namespace muda_like::detail

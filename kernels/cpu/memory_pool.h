#pragma once

#include <cstdint>
#include <unordered_map>

namespace headwise {

// Keeps freed buffers for reuse. A pass asks for the same few sizes again and again, and fresh pages are slow.
class MemoryPool {
 public:
  MemoryPool() = default;
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool() { trim(); }

  void* allocate(int64_t bytes);
  void release(void* memory, int64_t bytes) noexcept;

 private:
  void trim() noexcept;

  // Each idle buffer holds the address of the next one of its size.
  std::unordered_map<int64_t, void*> idle_;
  int64_t idle_bytes_ = 0;
};

}  // namespace headwise

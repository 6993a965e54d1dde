#include "kernels/cpu/memory_pool.h"

#include <sys/mman.h>

#include <cstdlib>
#include <utility>

#include "kernels/error.h"
#include "kernels/numbers.h"

namespace headwise {
namespace {

constexpr int64_t kCacheLine = 64;
constexpr int64_t kHugePage = 2 << 20;
constexpr int64_t kMostIdleBytes = 256 << 20;

int64_t alignment(int64_t bytes) { return bytes >= 8 * kHugePage || bytes % kHugePage == 0 ? kHugePage : kCacheLine; }
int64_t capacity(int64_t bytes) { return ceil_div(bytes, alignment(bytes)) * alignment(bytes); }
void*& next_of(void* buffer) { return *static_cast<void**>(buffer); }

}  // namespace

void* MemoryPool::allocate(int64_t bytes) {
  const int64_t size = capacity(bytes);
  if (void*& first = idle_[size]; first != nullptr) {
    idle_bytes_ -= size;
    return std::exchange(first, next_of(first));
  }
  if (idle_bytes_ > kMostIdleBytes) trim();
  void* memory = std::aligned_alloc(alignment(bytes), size);
  if (memory == nullptr) throw Error("out of memory for {} more bytes; close other programs or lower --memory", bytes);
  if (alignment(bytes) == kHugePage) ::madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

void MemoryPool::release(void* memory, int64_t bytes) noexcept {
  next_of(memory) = std::exchange(idle_.find(capacity(bytes))->second, memory);
  idle_bytes_ += capacity(bytes);
}

void MemoryPool::trim() noexcept {
  for (auto& [size, first] : idle_) {
    while (first != nullptr) std::free(std::exchange(first, next_of(first)));
  }
  idle_bytes_ = 0;
}

}  // namespace headwise

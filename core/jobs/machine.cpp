#include "core/jobs/machine.h"

namespace headwise {
namespace {

NumberType product_type(const Device& device, Precision precision) {
  const bool fast = device.traits().has_fast_bf16;
  if (precision == Precision::bf16 && device.traits().is_cuda && !fast) {
    throw Error("{} has no bf16 products; use --precision fp32", device.traits().name);
  }
  return precision == Precision::bf16 || (precision == Precision::automatic && fast) ? NumberType::bf16
                                                                                     : NumberType::f32;
}

// Half of the budget is left for the block at work.
int64_t parking_budget(const Device& device, const MachineOptions& options) {
  return options.memory.value_or(device.free_bytes() / 5 * 4) / 2;
}

}  // namespace

Machine::Chosen Machine::choose_device(const MachineOptions& options) {
  if (options.device == DeviceChoice::cuda) return {make_cuda_device()};
  std::error_code ignored;
  // The second path is where WSL2 puts the driver.
  const bool has_card = exists(Path("/dev/nvidiactl"), ignored) || exists(Path("/usr/lib/wsl/lib/libcuda.so"), ignored);
  std::string notice;
  try {
    if (options.device == DeviceChoice::automatic) return {make_cuda_device()};
  } catch (const Error& error) {
    if (has_card) notice = std::format("Running on the CPU: {}", error.what());
  }
  return {make_cpu_device(options.threads), notice};
}

Machine::Machine(const MachineOptions& options) : Machine(choose_device(options), options) {}

Machine::Machine(std::unique_ptr<Device> device, const MachineOptions& options)
    : Machine(Chosen{std::move(device)}, options) {}

Machine::Machine(Chosen chosen, const MachineOptions& options)
    : notice_(std::move(chosen.notice)),
      device_(std::move(chosen.device)),
      type_(product_type(*device_, options.precision)),
      cache_folder_(options.cache_folder),
      parking_(parking_budget(*device_, options), options.cache_folder) {}

}  // namespace headwise

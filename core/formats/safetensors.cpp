#include "core/formats/safetensors.h"

#include <cstring>

#include "core/base/json.h"

namespace headwise {
namespace {

constexpr const char* kMetadataKey = "__metadata__";

// Types that we never read need only lie inside the file.
bool size_fits_shape(const SafeTensor& tensor) {
  int64_t bytes = tensor.type == "F32" ? 4 : 2;
  for (const int64_t extent : tensor.shape) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) return false;
  }
  return bytes == std::ssize(tensor.data) || (tensor.type != "F32" && tensor.type != "F16" && tensor.type != "BF16");
}

}  // namespace

SafetensorsFile::SafetensorsFile(const Path& path) : file_(path) {
  const std::string name = path.string();
  if (file_.text().starts_with("version https://git-lfs")) {
    throw Error("{} is a git-lfs pointer, not the weights; run 'git lfs pull' in its folder", name);
  }
  uint64_t header_size = 0;
  const size_t size = file_.bytes().size();
  if (size >= sizeof header_size) std::memcpy(&header_size, file_.bytes().data(), sizeof header_size);
  if (header_size == 0 || header_size > size - sizeof header_size) {
    throw Error("{} is not a safetensors file, or is cut short; download or make it again", name);
  }
  const Json header = parse_json(file_.text().substr(sizeof header_size, header_size), "the header of " + name);
  const Bytes data = file_.bytes().subspan(sizeof header_size + header_size);

  interpret_json(name, [&] {
    for (const auto& [key, entry] : header.get_ref<const Json::object_t&>()) {
      if (key == kMetadataKey) {
        if (!entry.is_null()) entry.get_to(content_.metadata);
        continue;
      }
      const auto [begin, end] = entry.at("data_offsets").get<std::array<uint64_t, 2>>();
      if (begin > end || end > data.size()) {
        throw Error("{} is cut short inside the tensor {}; download or make it again", name, key);
      }
      SafeTensor tensor{entry.at("dtype"), entry.at("shape"), data.subspan(begin, end - begin)};
      if (!size_fits_shape(tensor)) {
        throw Error("in {}, the size of the tensor {} does not fit its shape; download or make it again", name, key);
      }
      content_.tensors.emplace(key, std::move(tensor));
    }
  });
}

void write_safetensors(const SafetensorsContent& content, AtomicFile& file) {
  Json header{{kMetadataKey, content.metadata}};
  size_t offset = 0;
  for (const auto& [name, tensor] : content.tensors) {
    header[name] = {
        {"dtype", tensor.type}, {"shape", tensor.shape}, {"data_offsets", {offset, offset + tensor.data.size()}}};
    offset += tensor.data.size();
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');
  const uint64_t header_size = text.size();
  file.append(std::as_bytes(std::span(&header_size, 1)));
  file.append(text);
  for (const auto& [name, tensor] : content.tensors) file.append(tensor.data);
}

}  // namespace headwise

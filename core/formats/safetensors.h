#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace headwise {

struct SafeTensor {
  std::string type;  // As the format spells it: F32, BF16 and so on.
  std::vector<int64_t> shape;
  Bytes data;  // It may be unaligned.
};

struct SafetensorsContent {
  std::map<std::string, SafeTensor> tensors;
  std::map<std::string, std::string> metadata;
};

// The content points into the file's mapping, so it lasts as long as this object.
class SafetensorsFile {
 public:
  explicit SafetensorsFile(const Path& path);

  const SafetensorsContent& content() const { return content_; }

 private:
  MappedFile file_;
  SafetensorsContent content_;
};

void write_safetensors(const SafetensorsContent& content, AtomicFile& file);

}  // namespace headwise

// The container of a compiled model; docs/om-format.md describes it.
#pragma once

#include <string_view>

#include "model/document.h"
#include "opdev/buffer.h"

namespace cann::model {

Buffer read_file(const char* path);

struct OmFile {
  // Checks the header and the checksum, and says what else the bytes are if they fail.
  explicit OmFile(Buffer contents);

  Buffer bytes;
  Document model, plan;
  size_t weights_offset, weights_size;
};

}  // namespace cann::model

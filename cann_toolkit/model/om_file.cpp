#include "model/om_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "acl/acl_mdl.h"
#include "opdev/error.h"

namespace cann::model {
namespace {

constexpr uint32_t kVersion = 1;
constexpr int kBadFile = ACL_ERROR_GE_EXEC_MODEL_DATA_SIZE_INVALID;

struct Header {
  char magic[4];
  uint32_t version;
  uint64_t model, weights, plan, size;
  uint32_t checksum;
  char reserved[20];
};
static_assert(sizeof(Header) == 64);

// zlib's CRC-32, sixteen bytes at a time.
uint32_t crc32(uint32_t crc, std::string_view bytes) {
  constexpr int kSlices = 16;
  static const auto tables = [] {
    std::array<std::array<uint32_t, 256>, kSlices> made;
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t value = byte;
      for (auto& table : made) {
        for (int bit = 0; bit < 8; ++bit) value = value >> 1 ^ (value & 1 ? 0xEDB88320 : 0);
        table[byte] = value;
      }
    }
    return made;
  }();
  crc = ~crc;
  for (; bytes.size() >= kSlices; bytes.remove_prefix(kSlices)) {
    uint32_t next = 0;
#pragma GCC unroll 16
    for (int i = kSlices - 1; i >= 0; --i) {
      next ^= tables[kSlices - 1 - i][static_cast<uint8_t>(bytes[i] ^ (i < 4 ? crc >> 8 * i : 0))];
    }
    crc = next;
  }
  for (char byte : bytes) crc = crc >> 8 ^ tables[0][static_cast<uint8_t>(byte ^ crc)];
  return ~crc;
}

Header checked_header(std::string_view all) {
  const std::string_view magic = all.substr(0, 4);
  require(magic != "IMOD" && magic != "PK\3\4", kBadFile,
          "it is a hardware .om, compiled for a card; compile the ONNX model with this atc");
  require(magic == std::string_view("SNOM", magic.size()), kBadFile, "it is not a .om file");
  require(all.size() >= sizeof(Header), kBadFile, "it is cut short, at ", all.size(), " bytes");
  Header header;
  std::memcpy(&header, all.data(), sizeof header);
  require(header.version <= kVersion, kBadFile, "it has the newer format version ", header.version,
          ", and this release reads up to ", kVersion, "; upgrade cann_ops_nn");
  require(all.size() >= header.size, kBadFile, "it is cut short, at ", all.size(), " of ",
          header.size, " bytes");
  Header summed = header;
  summed.checksum = 0;
  const uint32_t start = crc32(0, {reinterpret_cast<const char*>(&summed), sizeof summed});
  require(crc32(start, all.substr(sizeof header)) == header.checksum, kBadFile,
          "it is damaged: the checksum does not match");
  require(header.version > 0 && header.model >= sizeof header && header.weights >= header.model &&
              header.weights % 64 == 0 && header.plan >= header.weights &&
              header.size >= header.plan,
          kBadFile, "it is damaged: the header is not valid");
  return header;
}

}  // namespace

Buffer read_file(const char* path) {
  struct Descriptor {
    int number;
    ~Descriptor() {
      if (number >= 0) close(number);
    }
  } file{open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  constexpr int kBadPath = ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID;
  struct stat status;
  if (file.number < 0 || fstat(file.number, &status) != 0)
    fail(kBadPath, std::string(std::strerror(errno)));
  require(S_ISREG(status.st_mode), kBadPath, "it is not a regular file");
  // Read, not mapped: a mapping would crash the process if the file were overwritten.
  Buffer contents(status.st_size);
  for (size_t done = 0; done < contents.size();) {
    const ssize_t count = read(file.number, contents.data() + done, contents.size() - done);
    if (count < 0 && errno == EINTR) continue;
    require(count > 0, kBadPath, "it cannot be read to its end");
    done += count;
  }
  return contents;
}

OmFile::OmFile(Buffer contents) : bytes(std::move(contents)) {
  const std::string_view all(bytes.data(), bytes.size());
  const Header header = checked_header(all);
  weights_offset = header.weights;
  weights_size = header.plan - header.weights;
  model = Document::parse(all.substr(header.model, header.weights - header.model));
  plan = Document::parse(all.substr(header.plan));
}

}  // namespace cann::model

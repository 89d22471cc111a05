#include "runtime/api/configuration.h"

#include <cctype>
#include <charconv>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "acl/acl_rt.h"
#include "common/status.h"

namespace cann::runtime {
namespace {

constexpr char kWho[] = "aclInit";
constexpr size_t kMostBytes = 10 << 20;
constexpr int kMostDepth = 64;
constexpr std::string_view kDefaultDevice = "/defaultDevice/default_device";

// Checks that a text is JSON, and picks out the value at one path of keys.
class JsonScanner {
 public:
  JsonScanner(std::string_view text, std::string_view wanted) : rest_(text), wanted_(wanted) {}

  bool scan() {
    take("\xEF\xBB\xBF");  // A byte order mark.
    return at_end() || (value("", 0) && at_end());
  }

  size_t unread() const { return rest_.size(); }
  std::optional<std::string_view> found() const { return found_; }

 private:
  bool value(const std::string& path, int depth) {
    if (depth > kMostDepth || at_end()) return false;
    const std::string_view start = rest_;
    const bool is_valid = take("{")              ? members(path, depth)
                          : take("[")            ? items(depth)
                          : rest_.front() == '"' ? string().has_value()
                                                 : word() || number();
    if (path == wanted_) found_ = start.substr(0, start.size() - rest_.size());
    return is_valid;
  }

  bool members(const std::string& path, int depth) {
    if (token("}")) return true;
    do {
      const auto key = string();
      if (!key || !token(":")) return false;
      // Only a path that may lead to the wanted one is worth building.
      const bool may_lead_there = path.size() < wanted_.size();
      if (!value(may_lead_there ? text(path, "/", std::string(*key)) : "?", depth + 1))
        return false;
    } while (token(","));
    return token("}");
  }

  bool items(int depth) {
    if (token("]")) return true;
    do {
      if (!value("?", depth + 1)) return false;
    } while (token(","));
    return token("]");
  }

  // What lies between the quotes, with its escapes as they are.
  std::optional<std::string_view> string() {
    if (!token("\"")) return std::nullopt;
    const std::string_view start = rest_;
    while (!take("\"")) {
      if (rest_.empty() || static_cast<unsigned char>(rest_.front()) < ' ') return std::nullopt;
      if (!take("\\")) {
        rest_.remove_prefix(1);
      } else if (!escape()) {
        return std::nullopt;
      }
    }
    return start.substr(0, start.size() - rest_.size() - 1);
  }

  bool escape() {
    if (!take("u")) return take_one_of("\"\\/bfnrt");
    for (int i = 0; i < 4; ++i) {
      if (!take_one_of("0123456789abcdefABCDEF")) return false;
    }
    return true;
  }

  bool word() { return take("true") || take("false") || take("null"); }

  bool number() {
    take("-");
    if (!take("0") && !digits()) return false;
    if (take(".") && !digits()) return false;
    if (!take_one_of("eE")) return true;
    take_one_of("+-");
    return digits();
  }

  bool digits() {
    const size_t before = rest_.size();
    while (take_one_of("0123456789")) continue;
    return rest_.size() < before;
  }

  bool at_end() {
    while (take_one_of(" \t\r\n")) continue;
    return rest_.empty();
  }

  bool token(std::string_view expected) { return !at_end() && take(expected); }

  bool take(std::string_view expected) {
    if (rest_.substr(0, expected.size()) != expected) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  bool take_one_of(std::string_view letters) {
    if (rest_.empty() || letters.find(rest_.front()) == letters.npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view rest_, wanted_;
  std::optional<std::string_view> found_;
};

// It stops once it has more than kMostBytes.
std::optional<std::string> contents_of(const char* path) {
  const auto close = [](FILE* file) { std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path, "rb"), close);
  if (!file) return std::nullopt;
  std::string contents;
  char piece[4096];
  while (contents.size() <= kMostBytes) {
    const size_t count = std::fread(piece, 1, sizeof piece, file.get());
    if (count == 0) break;
    contents.append(piece, count);
  }
  if (std::ferror(file.get())) return std::nullopt;
  return contents;
}

// From a JSON string of digits, such as "0".
std::optional<int32_t> device_in(std::string_view quoted) {
  if (quoted.size() < 3 || quoted.front() != '"') return std::nullopt;
  const char* const last = &quoted.back();
  int32_t device = -1;
  const bool is_whole = std::from_chars(quoted.data() + 1, last, device).ptr == last;
  return is_whole && device >= 0 ? std::optional(device) : std::nullopt;
}

}  // namespace

aclError read_configuration(const char* path, Configuration& configuration) {
  const auto contents = contents_of(path);
  if (!contents)
    return report(ACL_ERROR_INVALID_PARAM, kWho, "cannot read configPath '", path, "'");
  if (contents->size() > kMostBytes) {
    return report(ACL_ERROR_PARSE_FILE, kWho, "'", path, "' has more than ", kMostBytes, " bytes");
  }
  JsonScanner scanner(*contents, kDefaultDevice);
  if (!scanner.scan()) {
    return report(ACL_ERROR_PARSE_FILE, kWho, "'", path, "' is not JSON, from byte ",
                  contents->size() - scanner.unread(), " on");
  }
  if (!scanner.found()) return ACL_SUCCESS;
  const auto device = device_in(*scanner.found());
  if (!device) {
    return report(ACL_ERROR_INVALID_PARAM, kWho, "default_device in '", path, "' is ",
                  std::string(*scanner.found()), ", but must be an id in quotes, such as \"0\"");
  }
  configuration.default_device = *device;
  return ACL_SUCCESS;
}

}  // namespace cann::runtime

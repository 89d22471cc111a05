#include "ascendc/checker/findings.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <set>

#include "common/text.h"

namespace softnpu {
namespace {

using cann::text;

std::string place_of(Site site) { return text(site.file, ":", site.line); }

// The form is a compiler's, so that an editor can jump to each line.
std::string describe(const Finding& finding, const std::string& kernel) {
  const char* level = finding.level == Level::kError ? "error" : "warning";
  std::string lines =
      text(place_of(finding.caller.site), ": ", level, ": ", finding.kind, ": ",
           finding.caller.name, " ", finding.what, " (", kernel, ", core ", finding.core, ")\n");
  if (finding.other.name != nullptr) {
    lines += text(place_of(finding.other.site), ": note: ", finding.other.name, " ",
                  finding.other_did, "\n");
  }
  if (!finding.remedy.empty()) lines += text("    To mend it: ", finding.remedy, ".\n");
  return lines;
}

bool is_repeat(const Finding& a, const Finding& b) {
  return a.level == b.level && a.caller.site.line == b.caller.site.line &&
         std::strcmp(a.kind, b.kind) == 0 &&
         std::strcmp(a.caller.site.file, b.caller.site.file) == 0;
}

bool is_new_to_process(const Finding& warning) {
  static std::mutex mutex;
  static std::set<std::string> printed;
  const std::lock_guard lock(mutex);
  return printed.insert(text(place_of(warning.caller.site), warning.kind)).second;
}

}  // namespace

void Findings::add(Finding finding) {
  const std::lock_guard lock(mutex_);
  for (Finding& known : findings_) {
    if (!is_repeat(known, finding)) continue;
    if (finding.core < known.core) known = std::move(finding);
    return;
  }
  findings_.push_back(std::move(finding));
}

bool Findings::has_error() const {
  return std::any_of(findings_.begin(), findings_.end(),
                     [](const Finding& finding) { return finding.level == Level::kError; });
}

std::string Findings::publish(const std::string& kernel) {
  // By core, and within one in the order found, however the threads ran.
  std::multimap<int64_t, const Finding*> by_core;
  for (const Finding& finding : findings_) by_core.emplace(finding.core, &finding);
  std::string errors;
  for (const auto& [core, finding] : by_core) {
    if (finding->level == Level::kError) {
      errors += describe(*finding, kernel);
    } else if (is_new_to_process(*finding)) {
      std::fputs(describe(*finding, kernel).c_str(), stderr);
    }
  }
  return errors;
}

}  // namespace softnpu

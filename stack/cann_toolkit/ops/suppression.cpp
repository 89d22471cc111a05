// Non-maximum suppression: of boxes that overlap, only the one with the best score is kept.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "opdev/parallel.h"
#include "ops/elements.h"

namespace cann::ops {
namespace {

using Four = float __attribute__((vector_size(16)));

// Four boxes. Those that are not set are empty.
struct Boxes {
  // All four the same.
  static Boxes of(const float* numbers, bool centred) {
    Boxes boxes;
    for (int i = 0; i < 2; ++i) {
      const float a = numbers[i], b = numbers[2 + i];
      boxes.low[i] += centred ? a - b / 2 : std::min(a, b);
      boxes.high[i] += centred ? a + b / 2 : std::max(a, b);
    }
    return boxes;
  }

  void set(int lane, const Boxes& other) {
    for (int i = 0; i < 2; ++i) low[i][lane] = other.low[i][0], high[i][lane] = other.high[i][0];
  }

  Four area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  bool any_overlaps(const Boxes& other, float most) const {
    Four shared = Four{} + 1;
    for (int i = 0; i < 2; ++i) {
      const Four side = (high[i] < other.high[i] ? high[i] : other.high[i]) -
                        (low[i] > other.low[i] ? low[i] : other.low[i]);
      shared *= side > 0 ? side : Four{};
    }
    const auto over = (shared > 0 ? shared / (area() + other.area() - shared) : Four{}) > most;
    return over[0] | over[1] | over[2] | over[3];
  }

  Four low[2] = {}, high[2] = {};
};

struct Suppression {
  // The boxes that are kept of one image, for the scores of one class.
  std::vector<int64_t> choose(const float* boxes, const float* scores, int64_t count) const {
    // A heap, since few of the candidates may be needed.
    std::vector<std::pair<float, int64_t>> waiting;
    for (int64_t i = 0; i < count; ++i) {
      if (scores[i] > least_score) waiting.emplace_back(scores[i], -i);
    }
    std::make_heap(waiting.begin(), waiting.end());
    std::vector<Boxes> kept;
    std::vector<int64_t> chosen;
    for (; !waiting.empty() && chosen.size() < most; waiting.pop_back()) {
      std::pop_heap(waiting.begin(), waiting.end());
      const int64_t index = -waiting.back().second;
      const Boxes box = Boxes::of(&boxes[index * 4], centred);
      if (std::any_of(kept.begin(), kept.end(),
                      [&](const Boxes& others) { return box.any_overlaps(others, most_overlap); }))
        continue;
      if (chosen.size() % 4 == 0) kept.emplace_back();
      kept.back().set(chosen.size() % 4, box);
      chosen.push_back(index);
    }
    return chosen;
  }

  double most, most_overlap, least_score;
  bool centred;
};

// The tensor's own memory, or else a copy in `room`.
const float* as_floats(const Tensor& tensor, std::vector<float>& room) {
  return tensor.dtype == ACL_FLOAT ? data_of<float>(tensor)
                                   : (room = all_elements<float>(tensor)).data();
}

struct Detection {
  float score;
  int64_t label;
  int64_t box;  // Where its four numbers start.
};

// What each class keeps of one image. Boxes are [N, 1 or C, 4], and scores are [N, C].
std::vector<Detection> detect(const Suppression& suppression, const Tensor& boxes,
                              const Tensor& scores, int64_t image) {
  const int64_t count = scores.shape[1], classes = scores.shape[2], sets = boxes.shape[2];
  std::vector<float> corners(4 * count), line(count);
  std::vector<Detection> found;
  for (int64_t label = 0; count > 0 && label < classes; ++label) {
    const auto start = [&](int64_t box) {
      return ((image * count + box) * sets + label % sets) * 4;
    };
    for (int64_t box = 0; label < sets && box < count; ++box)
      read_elements(boxes, start(box), 1, 4, &corners[4 * box]);
    read_elements(scores, image * count * classes + label, classes, count, line.data());
    for (int64_t box : suppression.choose(corners.data(), line.data(), count))
      found.push_back({line[box], label, start(box)});
  }
  return found;
}

}  // namespace

CANN_OPERATOR(NonMaxSuppression) {
  node.read_everything();
  node.input(1).require_rank(3, 3);
  const Shape shape = node.input(1).shape;
  node.input(0).require_shape({shape[0], shape[2], 4});
  std::vector<float> copies[2];
  const float *boxes = as_floats(node.input(0), copies[0]),
              *scores = as_floats(node.input(1), copies[1]);
  const auto setting = [&](int index, double otherwise) {
    return node.optional_input(index) ? scalar<double>(node.input(index)) : otherwise;
  };
  const Suppression suppression{setting(2, 0), setting(3, 0), setting(4, -INFINITY),
                                node.integer("center_point_box", 0) != 0};
  std::vector<std::vector<int64_t>> chosen(shape[2] > 0 ? shape[0] * shape[1] : 0);
  parallel_rows(chosen.size(), 16 * shape[2], [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      chosen[line] = suppression.choose(boxes + line / shape[1] * shape[2] * 4,
                                        scores + line * shape[2], shape[2]);
    }
  });
  int64_t total = 0;
  for (const auto& indices : chosen) total += indices.size();
  int64_t* to = data_of<int64_t>(node.output(0, {total, 3}, ACL_INT64));
  for (size_t line = 0; line < chosen.size(); ++line) {
    for (int64_t index : chosen[line])
      *to++ = line / shape[1], *to++ = line % shape[1], *to++ = index;
  }
}

// CANN's own: the best boxes of all classes in each image, padded with zeros to a fixed number.
CANN_OPERATOR(BatchMultiClassNMS) {
  const Tensor &boxes = node.input(0), &scores = node.input(1);
  boxes.require_dtype({ACL_FLOAT16, ACL_FLOAT});
  scores.require_dtype_of(boxes);
  boxes.require_rank(4, 4);
  scores.require_rank(3, 3);
  const int64_t images = scores.shape[0], most = node.integer("max_total_size", 0);
  boxes.require_shape({images, scores.shape[1], boxes.shape[2] == 1 ? 1 : scores.shape[2], 4});
  const Tensor &best_boxes = node.output(0, {images, most, 4}, boxes.dtype),
               &best_scores = node.output(1, {images, most}, boxes.dtype),
               &labels = node.output(2, {images, most}, boxes.dtype),
               &counts = node.output(3, {images}, ACL_INT32);
  require(best_scores && labels && counts, kInvalid, "it must have four outputs");
  // A score that equals the threshold is kept.
  const double least_score = std::nextafter(node.number("score_threshold", 0), -INFINITY);
  const Suppression suppression{node.number("max_size_per_class", 0),
                                node.number("iou_threshold", 0), least_score, false};
  node.run([=, &boxes, &scores, &best_boxes, &best_scores, &labels, &counts] {
    for (const Tensor* result : {&best_boxes, &best_scores, &labels})
      std::fill_n(result->data(), bytes_of(*result), 0);
    const int64_t size = boxes.element_size();
    parallel_rows(images, 16 * scores.shape.from(1).numel(), [&](int64_t begin, int64_t end) {
      for (int64_t image = begin; image < end; ++image) {
        std::vector<Detection> found = detect(suppression, boxes, scores, image);
        std::stable_sort(found.begin(), found.end(),
                         [](const Detection& a, const Detection& b) { return a.score > b.score; });
        const int64_t kept = std::min<int64_t>(found.size(), most);
        for (int64_t i = 0; i < kept; ++i) {
          const int64_t row = image * most + i;
          std::memcpy(best_boxes.data() + 4 * row * size, boxes.data() + found[i].box * size,
                      4 * size);
          set_element(best_scores, row, found[i].score);
          set_element(labels, row, found[i].label);
        }
        set_element(counts, image, kept);
      }
    });
  });
}

}  // namespace cann::ops

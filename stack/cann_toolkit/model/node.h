// The nodes of a loaded model. Each is prepared by a general operator, through ops::Node.
#pragma once

#include "ops/node.h"

namespace cann::model {

using ops::checked_bytes;
using ops::Document;

class Graph;
class Body;
struct Value;

class Node final : public ops::Node {
 public:
  Node(Graph& graph, const Document& description);
  ~Node() override;

  int input_count() const override { return inputs_.size(); }
  const Tensor& optional_input(int index) const override;
  bool is_constant(int index) const override;
  bool is_static() const override { return loading_; }
  void read_everything() override;
  int output_count() const override { return outputs_.size(); }
  bool has_output(int index) const override;
  aclDataType output_dtype(int index) const override;
  const Tensor& output(int index, const Shape& shape, aclDataType dtype) override;
  const Document& attribute(std::string_view name) const override {
    return description_["attributes"][name];
  }
  Tensor tensor(std::string_view name) const override;
  HalfRange* range_of(size_t unstored) override;
  void run(std::function<void()> work) override { work_ = std::move(work); }
  void offer_pixels(ops::PixelMaker maker) override { offer_ = std::move(maker); }
  ops::PixelMaker take_pixels() override;

  // For the operators that exist only in a model, which no other kind of node prepares.
  static Node& of(ops::Node& node) { return static_cast<Node&>(node); }
  Graph& graph() { return graph_; }
  Body& subgraph(std::string_view name);

  // For the overflow watch.
  HalfRange& half_range() { return half_range_; }
  // Where an unstored value comes from in the model, or for any other number the result.
  std::string origin(size_t unstored) const;
  std::string_view name() const { return description_["name"].text(); }
  bool reads_a_result_of(const Node& other) const;
  std::string_view op() const { return description_["op"].text(); }

  // For Body.
  void prepare_at_load(Node* previous);
  void execute();

 private:
  struct NeedsData {};

  std::shared_ptr<void> packed_weight(int index, const std::string& layout,
                                      FunctionRef<std::shared_ptr<void>()> make) override;
  bool may_work_for(const Node& previous) const;
  bool inputs_are_as_prepared() const;
  void prepare();
  void naming_this_node(FunctionRef<void()> action) const;

  Graph& graph_;
  const Document& description_;
  ops::Prepare prepare_ = nullptr;
  std::vector<Value*> inputs_, outputs_;
  std::vector<bool> holds_plain_weight_;
  std::vector<std::pair<const Document*, std::unique_ptr<Body>>> subgraphs_;
  std::vector<Shape> prepared_shapes_;
  std::function<void()> work_;
  ops::PixelMaker offer_;
  Node* previous_ = nullptr;
  bool works_for_previous_ = false;
  HalfRange half_range_;
  bool prepared_ = false, reads_data_ = false, loading_ = false;
};

// A list of nodes: a graph's, or a subgraph's.
class Body {
 public:
  Body(Graph& graph, const Document& description);

  int input_count() const { return inputs_.size(); }
  int output_count() const { return outputs_.size(); }
  // Memory for an input of a subgraph, for the caller to fill.
  const Tensor& input(int index, const Shape& shape, aclDataType dtype);
  void execute();
  const Tensor& output(int index) const;
  const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }
  // A scalar where the file gives none.
  Shape declared_input_shape(int index) const;
  Shape declared_output_shape(int index) const;

 private:
  friend class Graph;
  std::vector<Value*> inputs_, outputs_;
  std::vector<std::unique_ptr<Node>> nodes_;
};

}  // namespace cann::model

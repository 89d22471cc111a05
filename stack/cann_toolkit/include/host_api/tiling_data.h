// Tiling data that is declared with macros. The kernel's source has no such struct, so each field
// is recorded as the host library loads, and the build writes a plain struct of the same layout.
#pragma once

#include <cstring>
#include <type_traits>

#include "registry.h"

namespace softnpu::host {

struct TilingStruct;

struct TilingField {
  const char* name;
  const char* type;            // Null for a struct.
  const TilingStruct* nested;  // Null for a number.
  size_t count;                // 0 unless it is an array.
};

struct SOFT_NPU_HOST_API TilingStruct {
  explicit TilingStruct(const char* name);
  ~TilingStruct();
  bool add(const TilingField& field);

  const char* name;
  std::vector<TilingField> fields;
};

// `user` is an operator's type, or that and "_KEY" for one tiling key.
SOFT_NPU_HOST_API bool add_tiling_struct(const char* user, const TilingStruct* layout);
SOFT_NPU_HOST_API void save_tiling(void* buffer, size_t capacity, const void* data, size_t size);

// By what the type is, since the host's name for it may be unknown to the kernel.
template <class T>
constexpr const char* number_name() {
  static_assert(std::is_arithmetic_v<T> || std::is_enum_v<T>,
                "a field is a number; use TILING_DATA_FIELD_DEF_STRUCT for a struct");
  if (std::is_same_v<T, bool>) return "bool";
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
  constexpr const char* kNames[][2] = {{"uint8_t", "int8_t"},
                                       {"uint16_t", "int16_t"},
                                       {"uint32_t", "int32_t"},
                                       {"uint64_t", "int64_t"}};
  return kNames[__builtin_ctz(sizeof(T))][std::is_signed_v<T>];
}

}  // namespace softnpu::host

#define BEGIN_TILING_DATA_DEF(Name)                                        \
  class alignas(8) Name {                                                  \
   public:                                                                 \
    static inline ::softnpu::host::TilingStruct soft_npu_layout{#Name};    \
    size_t GetDataSize() const { return sizeof(*this); }                   \
    void SaveToBuffer(void* buffer, size_t capacity) const {               \
      ::softnpu::host::save_tiling(buffer, capacity, this, sizeof(*this)); \
    }

#define SOFT_NPU_RECORD_FIELD(field, ...) \
  static inline const bool soft_npu_has_##field = soft_npu_layout.add({#field, __VA_ARGS__});

#define TILING_DATA_FIELD_DEF(T, field)                                       \
  SOFT_NPU_RECORD_FIELD(field, ::softnpu::host::number_name<T>(), nullptr, 0) \
  void set_##field(T soft_npu_value) { field##_ = soft_npu_value; }           \
  T get_##field() const { return field##_; }                                  \
  T field##_{};

#define TILING_DATA_FIELD_DEF_ARR(T, count, field)                                        \
  SOFT_NPU_RECORD_FIELD(field, ::softnpu::host::number_name<T>(), nullptr, size_t(count)) \
  void set_##field(const T* values) { std::memmove(field##_, values, sizeof field##_); }  \
  T* get_##field() { return field##_; }                                                   \
  T field##_[count]{};

#define TILING_DATA_FIELD_DEF_STRUCT(Struct, field)                  \
  SOFT_NPU_RECORD_FIELD(field, nullptr, &Struct::soft_npu_layout, 0) \
  Struct field;

// clang-format off
#define END_TILING_DATA_DEF };
// clang-format on

#define REGISTER_TILING_DATA_CLASS(User, Struct)        \
  static const bool SOFT_NPU_UNIQUE(soft_npu_tiling_) = \
      ::softnpu::host::add_tiling_struct(#User, &Struct::soft_npu_layout);

# The host side of Ascend C operators: the library behind include/host_api/, and CANN's header names.
cann_sources(sources op_host op_host/api)
add_library(soft_npu_op_host SHARED ${sources})
target_link_libraries(soft_npu_op_host PRIVATE opdev nnopbase pthread ${CMAKE_DL_LIBS})
target_link_options(soft_npu_op_host PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)

set(aliases ${PROJECT_BINARY_DIR}/host_aliases)

# Writes headers of the given names, each of which includes one of host_api/.
function(cann_host_alias header folder)
  foreach(name ${ARGN})
    file(CONFIGURE OUTPUT ${aliases}/${folder}/${name}.h CONTENT "#include \"host_api/${header}.h\"\n")
  endforeach()
endfunction()

# A program may include these beside its kernel, so they need no include path of their own.
cann_host_alias(platform_ascendc . platform/platform_ascendc platform/soc_spec
  tiling/platform/platform_ascendc)
cann_host_alias(template_argument . ascendc/host_api/tiling/template_argument
  tiling/template_argument)

# Only a host is built with this folder on its path.
function(cann_host_aliases folders)
  foreach(folder ${folders})
    cann_host_alias(host host_api/aliases/${folder} ${ARGN})
  endforeach()
endfunction()

cann_host_aliases(. securec)
cann_host_aliases(register op_def op_def_registry op_impl_registry register tilingdata_base)
cann_host_aliases("log;op_common/log" log error_code)
cann_host_aliases(platform platform_info platform_info_def platform_infos_def)
cann_host_aliases(graph ascend_string ge_error_codes operator operator_reg tensor types utils/type_utils)
cann_host_aliases("tiling;kernel_tiling" tiling_api kernel_tiling)
cann_host_aliases("tiling/math;adv_api/math" exp_tiling log_tiling power_tiling sign_tiling)
cann_host_aliases("runtime;exe_graph/runtime"
  continuous_vector extended_kernel_context infer_datatype_context infer_shape_context
  infer_shape_range_context kernel_run_context runtime_attrs shape storage_shape tensor
  tiling_context tiling_parse_context)
cann_host_aliases(".;op_host;op_common/op_host"
  infershape_broadcast_util infershape_elewise_util tiling_base_util
  util/const_util util/math_util util/platform_util util/shape_util)

if(NOT CANN_VENDOR)
  install(TARGETS soft_npu_op_host DESTINATION lib64)
  install(DIRECTORY ${aliases}/ DESTINATION include)
endif()

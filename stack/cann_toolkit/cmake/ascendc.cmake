# The engine that runs Ascend C kernels, and the other names of its headers.
cann_sources(sources ascendc ascendc/calls ascendc/checker ascendc/machine ascendc/numbers
             ascendc/registers)
add_library(soft_npu_ascendc SHARED ${sources})
target_link_libraries(soft_npu_ascendc PRIVATE opdev)
cann_sources(sources ascendc/kernels)
foreach(isa ${CANN_ISAS})
  add_library(ascendc_${isa} STATIC ${sources})
  cann_compile_for(ascendc_${isa} ${isa})
  target_link_libraries(soft_npu_ascendc PRIVATE ascendc_${isa})
endforeach()
target_link_libraries(soft_npu_ascendc PRIVATE nnopbase pthread)
target_link_options(soft_npu_ascendc PRIVATE LINKER:-Bsymbolic-functions)

if(CANN_VENDOR)
  return()
endif()
install(TARGETS soft_npu_ascendc DESTINATION lib64)

# CANN spreads the language over many headers. Here each of them is kernel_operator.h.
set(aliases
  adv_api/activation/sigmoid adv_api/math/power adv_api/sort/sort
  adv_api/pad/broadcast adv_api/reduce/reduce
  basic_api/kernel_basic_intf basic_api/kernel_operator_intf basic_api/kernel_vec_intf
  impl/dav_c220/kernel_operator_reg_others_impl
  kernel_basic_intf kernel_common kernel_log kernel_operator_intf kernel_operator_list_tensor_intf
  kernel_tensor kernel_tpipe kernel_type kernel_utils kernel_vec_intf
  lib/matmul_intf lib/sigmoid/kernel_operator_sigmoid_intf op_kernel/load_store_utils
  simt_api/asc_bf16 simt_api/asc_fp16 simt_api/asc_simt simt_api/common_functions
  simt_api/cpp/kernel_simt_math_intf
  simt_api/device_atomic_functions simt_api/device_functions simt_api/device_sync_functions
  simt_api/device_warp_functions simt_api/math_functions simt_api/vector_functions
  simt_api/cpp/kernel_simt_intf std/algorithm std/type_traits utils/std/algorithm)
foreach(function acos asin atan cos cosh erf exp log power sin sinh tan tanh)
  list(APPEND aliases lib/math/kernel_operator_${function}_intf)
endforeach()
foreach(alias ${aliases})
  file(CONFIGURE OUTPUT ascendc_aliases/${alias}.h CONTENT "#include <kernel_operator.h>\n")
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/ascendc_aliases/ DESTINATION include/ascendc)
install(FILES ${TOOLKIT}/cmake/asc/ASCConfig.cmake ${TOOLKIT}/cmake/asc/CMakeASCInformation.cmake
              ${TOOLKIT}/cmake/asc/CMakeDetermineASCCompiler.cmake
              ${TOOLKIT}/cmake/asc/CMakeTestASCCompiler.cmake
        DESTINATION lib64/cmake/ASC)

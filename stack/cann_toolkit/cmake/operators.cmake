# The kernel library: op_api/*.cpp of each operator once, and op_kernel/*.cpp for each instruction set.
set(folders ${CANN_OPERATORS})
if(NOT folders)
  file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true
    */*/op_api stack/npu_ops/*/*/op_api experimental/*/*/op_api)
  list(TRANSFORM folders REPLACE /op_api$ "")
endif()

foreach(folder ${folders})
  cmake_path(ABSOLUTE_PATH folder)
  file(GLOB found CONFIGURE_DEPENDS ${folder}/op_api/*.cpp)
  list(APPEND api_sources ${found})
  file(GLOB found CONFIGURE_DEPENDS ${folder}/op_api/aclnn_*.h)
  list(APPEND api_headers ${found})
  file(GLOB found CONFIGURE_DEPENDS ${folder}/op_kernel/*.cpp)
  list(APPEND kernel_sources ${found})
endforeach()

list(REMOVE_ITEM api_sources ${CANN_SKIP})
list(REMOVE_ITEM kernel_sources ${CANN_SKIP})

add_library(opapi SHARED ${api_sources} ${CANN_GENERATED})
if(CANN_GENERATED)
  target_link_libraries(opapi PRIVATE soft_npu_op_host)
endif()
target_link_libraries(opapi PRIVATE opdev)
# Of several copies of an inline function outside the instruction sets' namespaces, such as
# std::min, the linker keeps the first. In this order that one runs wherever any of them is called.
foreach(isa ${CANN_ISAS})
  if(kernel_sources)
    add_library(kernels_${isa} STATIC ${kernel_sources})
    cann_compile_for(kernels_${isa} ${isa})
    target_link_libraries(opapi PRIVATE kernels_${isa})
  endif()
  target_link_libraries(opapi PRIVATE units_${isa})
endforeach()
target_link_libraries(opapi PRIVATE nnopbase)
cann_export_c_only(opapi)

set_target_properties(opapi PROPERTIES OUTPUT_NAME $<IF:$<BOOL:${CANN_VENDOR}>,cust_opapi,opapi_nn>)
install(TARGETS opapi DESTINATION lib64)
install(FILES ${api_headers} DESTINATION include/aclnnop)

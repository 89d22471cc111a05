# Targets with the same flags share one precompiled header. A build that looks for faults has none,
# since the header hides a missing include, and needs two warnings to be off.
if(CANN_SANITIZE OR CANN_WERROR)
  return()
endif()

function(cann_share_header owner)
  add_library(${owner} OBJECT ${TOOLKIT}/cmake/empty.cpp)
  target_precompile_headers(${owner} PRIVATE ${TOOLKIT}/cmake/precompiled.h)
  foreach(target ${ARGN})
    if(TARGET ${target})
      # A shared library would otherwise get a macro of its own.
      set_property(TARGET ${target} PROPERTY DEFINE_SYMBOL "")
      target_precompile_headers(${target} REUSE_FROM ${owner})
      # GCC 12 warns about its own intrinsics, and such a header loses the pragma that stops it.
      target_compile_options(${target} PRIVATE
        $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
    endif()
  endforeach()
endfunction()

cann_share_header(header_plain ascendcl general_ops nnopbase opapi opapi_math opdev runtime_api
                  soft_npu_core)
foreach(isa ${CANN_ISAS})
  cann_share_header(header_${isa} kernels_${isa} model_${isa} units_${isa})
  cann_compile_for(header_${isa} ${isa})
endforeach()

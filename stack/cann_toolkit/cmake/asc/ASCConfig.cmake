# What find_package(ASC) loads. It makes ASC a language that project() can name.
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
get_filename_component(ASC_HOME ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)

# A library of kernels, with a header aclrtlaunch_NAME.h for each, for ACLRT_LAUNCH_KERNEL.
function(ascendc_library target kind)
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/include/${target})
  add_library(${target} ${kind} ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ASC)
  target_compile_options(${target} PRIVATE --launch-headers=${headers})
  target_include_directories(${target} PUBLIC ${headers} ${ASC_HOME}/include)
  target_link_libraries(${target} PUBLIC
    ${ASC_HOME}/lib64/libsoft_npu_ascendc.so ${ASC_HOME}/lib64/libascendcl.so)
  # A step of its own, so that it comes before any file that includes a header.
  add_custom_target(${target}_headers
    COMMAND ${CMAKE_ASC_COMPILER} --launch-headers=${headers} --headers-only ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  add_dependencies(${target} ${target}_headers)
endfunction()

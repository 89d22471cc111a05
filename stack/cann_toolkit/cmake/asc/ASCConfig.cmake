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
  # The headers are written as the kernels compile. With a command of its own, Ninja builds the
  # library before it compiles what links it.
  add_custom_command(TARGET ${target} POST_BUILD COMMAND ${CMAKE_COMMAND} -E true)
endfunction()

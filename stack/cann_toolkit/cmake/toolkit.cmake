# The libraries that stand for CANN's, and the static parts of every kernel library.
function(cann_sources variable)
  list(TRANSFORM ARGN PREPEND ${TOOLKIT}/)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# A vendor's library has the same inner names as ours, so each exports only its C functions.
function(cann_export_c_only target)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${TOOLKIT}/cmake/exports.map LINKER:-Bsymbolic)
endfunction()

cann_sources(sources runtime/core runtime/order)
add_library(soft_npu_core SHARED ${sources})
target_link_libraries(soft_npu_core PRIVATE pthread)
# Every operator is checked by many small functions in several files. Inlining them halves that cost.
set_property(TARGET soft_npu_core PROPERTY INTERPROCEDURAL_OPTIMIZATION ON)
target_compile_options(soft_npu_core PRIVATE -fno-semantic-interposition)
# Its threads and fork handler must outlive a dlclose.
target_link_options(soft_npu_core PRIVATE LINKER:-z,nodelete)

# Programs link either of these two for the same functions.
cann_sources(sources runtime/api)
add_library(runtime_api OBJECT ${sources})
foreach(library ascendcl acl_rt)
  add_library(${library} SHARED $<TARGET_OBJECTS:runtime_api>)
  target_link_libraries(${library} PUBLIC soft_npu_core)
  cann_export_c_only(${library})
endforeach()

# Programs link it by habit. Its functions compile single operators, and are not here.
add_library(acl_op_compiler SHARED ${TOOLKIT}/cmake/empty.cpp)

cann_sources(sources descriptors)
add_library(nnopbase SHARED ${sources})
target_link_libraries(nnopbase PUBLIC soft_npu_core PRIVATE pthread)
cann_export_c_only(nnopbase)

cann_sources(sources opdev)
add_library(opdev OBJECT ${sources})

# Archives, so that a library of one operator takes only what it calls.
cann_sources(sources kernels cube)
list(REMOVE_ITEM sources ${CANN_SKIP})
foreach(isa ${CANN_ISAS})
  add_library(units_${isa} STATIC ${sources} ${TOOLKIT}/cmake/empty.cpp)
  cann_compile_for(units_${isa} ${isa})
endforeach()

cann_sources(sources opapi)
add_library(opapi_math SHARED ${sources})
cann_export_c_only(opapi_math)

# It ends up beside the torch_npu package: in a clone through a link, and in a wheel by a move.
add_library(torch_npu SHARED ${TOOLKIT}/../soft_npu/libtorch_npu/options.cpp)
target_include_directories(torch_npu PRIVATE ${TOOLKIT}/../soft_npu/include)
target_link_options(torch_npu PRIVATE LINKER:--no-as-needed)
target_link_libraries(torch_npu PRIVATE ascendcl nnopbase)
set_target_properties(torch_npu PROPERTIES
  INSTALL_RPATH "$ORIGIN/../../lib64;$ORIGIN/../../../cann_toolkit/_home/lib64")

if(NOT CANN_VENDOR)
  install(TARGETS torch_npu DESTINATION torch_npu/lib)
  install(TARGETS soft_npu_core ascendcl acl_rt nnopbase opapi_math DESTINATION lib64)
  install(FILES ${TOOLKIT}/cmake/libacl_mdl.so.in DESTINATION lib64 RENAME libacl_mdl.so)
  install(TARGETS acl_op_compiler DESTINATION lib64)
  install(DIRECTORY ${TOOLKIT}/include/ DESTINATION include)
  install(DIRECTORY ${TOOLKIT}/opp DESTINATION .)
endif()

# The general operators, and their two users: the executor of .om files in libascendcl, and the
# standard aclnn functions in libopapi_math.
cann_sources(sources ops)
add_library(general_ops OBJECT ${sources} ${TOOLKIT}/cmake/empty.cpp)
if(NOT CANN_SANITIZE)
  # Their loops are written once for every type, and -O2 would not vectorise them.
  foreach(name binary elements indexing)
    set_property(SOURCE ${TOOLKIT}/ops/${name}.cpp PROPERTY COMPILE_OPTIONS -O3)
  endforeach()
endif()

# The order of the archives is that of operators.cmake.
cann_sources(sources ops/kernels)
foreach(isa ${CANN_ISAS})
  add_library(model_${isa} STATIC ${sources} ${TOOLKIT}/cmake/empty.cpp)
  cann_compile_for(model_${isa} ${isa})
  list(APPEND general_archives model_${isa} units_${isa})
endforeach()

cann_sources(sources model model/api)
target_sources(ascendcl PRIVATE ${sources})
foreach(library ascendcl opapi_math)
  target_link_libraries(${library} PRIVATE general_ops opdev ${general_archives} nnopbase pthread)
endforeach()

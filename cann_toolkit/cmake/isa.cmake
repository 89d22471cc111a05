# The instruction sets that kernels are compiled for: CANN_ISAS, the least demanding first.
include(CheckCXXCompilerFlag)

set(ISA_FLAGS_avx2 -mavx2 -mfma -mf16c)
set(ISA_FLAGS_avx512 ${ISA_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

set(CANN_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND CANN_ISAS avx2 avx512)
  # Cube's dot products, which it uses after asking the CPU. An old compiler lacks them.
  foreach(extension avx512bf16 avx512vnni avxvnni)
    string(TOUPPER CANN_COMPILER_HAS_${extension} variable)
    check_cxx_compiler_flag(-m${extension} ${variable})
    if(${variable})
      add_compile_definitions(${variable})
    endif()
  endforeach()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND CANN_ISAS neon)
endif()

if(CANN_SANITIZE)
  # One is enough. Not AVX-512, whose masked accesses AddressSanitizer cannot see.
  file(READ /proc/cpuinfo cpu)
  if(cpu MATCHES " avx2 " AND avx2 IN_LIST CANN_ISAS)
    set(CANN_ISAS avx2)
  else()
    set(CANN_ISAS baseline)
  endif()
endif()

foreach(isa ${CANN_ISAS})
  string(TOUPPER ${isa} upper)
  add_compile_definitions(CANN_HAVE_${upper})
endforeach()

function(cann_compile_for target isa)
  string(TOUPPER ${isa} upper)
  target_compile_definitions(${target} PRIVATE CANN_ISA=${isa} CANN_ISA_${upper})
  target_compile_options(${target} PRIVATE ${ISA_FLAGS_${isa}})
endfunction()

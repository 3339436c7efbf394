# Defences that make a memory error harder to exploit. Include it before any target, so that it
# covers llhttp too. tests/e2e/hardening.test.mjs looks for them in the binary.
include(CheckCCompilerFlag)
include(CheckLinkerFlag)
include(CheckPIESupported)

check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Each is used where the compiler has it: the last two are for x86-64 and for AArch64.
foreach(flag -fstack-protector-strong -fstack-clash-protection -fcf-protection=full
             -mbranch-protection=standard)
  string(MAKE_C_IDENTIFIER "LAPSE_HAS${flag}" known)
  check_c_compiler_flag("-Werror ${flag}" ${known})
  if(${known})
    add_compile_options(${flag})
  endif()
endforeach()
add_compile_options(-Wformat -Werror=format-security)

foreach(flag relro now noexecstack)
  check_linker_flag(C "LINKER:-z,${flag}" LAPSE_HAS_z_${flag})
  if(LAPSE_HAS_z_${flag})
    add_link_options("LINKER:-z,${flag}")
  endif()
endforeach()

# The C library's checked functions need the optimiser, and hide calls from the sanitizers. A
# distribution's own level is left as it is.
if(NOT LAPSE_SANITIZE AND NOT CMAKE_C_FLAGS MATCHES "_FORTIFY_SOURCE")
  if(CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    set(level 3)
  else()
    set(level 2)
  endif()
  add_compile_options("$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=${level}>")
endif()

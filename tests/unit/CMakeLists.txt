# Each *_test.c is a program of its own, named after its path: base/wheel_test.c is base_wheel_test.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
file(GLOB SUPPORT_SOURCES CONFIGURE_DEPENDS support/*.c)

add_library(test_support STATIC ${SUPPORT_SOURCES})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC SAMPLES_FOLDER="${PROJECT_SOURCE_DIR}/tests/samples")
target_link_libraries(test_support PUBLIC lapse_parts PkgConfig::CMOCKA)

foreach(source IN LISTS TEST_SOURCES)
  string(REGEX REPLACE "\\.c$" "" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

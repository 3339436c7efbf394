# Writes a C file that holds other files.
#
# cmake -DINPUT=file -DOUTPUT=file.c -DNAME=symbol -P embed.cmake
#   defines NAME, an array of INPUT's bytes, and NAME_size.
# cmake -DINPUT=folder -DFILES=a;b/c -DOUTPUT=file.c -DNAME=symbol -P embed.cmake
#   defines NAME, an array with a struct embedded_file for each of FILES, and NAME_count.
function(define_bytes result name path)
  file(READ "${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  set(${result} "const unsigned char ${name}[] = {${bytes}};\n" PARENT_SCOPE)
endfunction()

if(NOT DEFINED FILES)
  define_bytes(array ${NAME} "${INPUT}")
  file(WRITE "${OUTPUT}"
    "#include <stddef.h>\n${array}const size_t ${NAME}_size = sizeof ${NAME};\n")
  return()
endif()

foreach(path IN LISTS FILES)
  string(MAKE_C_IDENTIFIER "file_${path}" symbol)
  define_bytes(array ${symbol} "${INPUT}/${path}")
  string(APPEND arrays "static ${array}")
  string(APPEND rows "    {\"${path}\", {(const char *)${symbol}, sizeof ${symbol}}},\n")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"base/embedded.h\"\n${arrays}"
  "const struct embedded_file ${NAME}[] = {\n${rows}};\n"
  "const size_t ${NAME}_count = sizeof ${NAME} / sizeof *${NAME};\n")

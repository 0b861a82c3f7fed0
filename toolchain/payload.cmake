# Gathers in payload/ what the .eap takes from the toolchain, which may live in a container.
set(payload ${PROJECT_BINARY_DIR}/payload)

if(CMAKE_CROSSCOMPILING)
  set(check sh ${PROJECT_SOURCE_DIR}/toolchain/check-binary.sh ${CMAKE_LIBRARY_ARCHITECTURE} thermocount)
endif()
add_custom_command(
  OUTPUT ${payload}/thermocount
  DEPENDS thermocount toolchain/check-binary.sh
  COMMAND ${check}
  COMMAND ${CMAKE_STRIP} -o ${payload}/thermocount thermocount)
add_custom_target(checked_plugin DEPENDS ${payload}/thermocount)

configure_file(${THERMOCOUNT_SYSROOT}/usr/share/javascript/chart.js/chart.min.js ${payload}/chart.min.js COPYONLY)

function(append_file source text)
  file(READ ${source} content)
  set(${text} "${${text}}${content}\n" PARENT_SCOPE)
endfunction()

file(GLOB certificates ${THERMOCOUNT_SYSROOT}/usr/share/ca-certificates/mozilla/*.crt)
foreach(certificate IN LISTS certificates)
  append_file(${certificate} roots)
endforeach()
file(WRITE ${payload}/roots.pem "${roots}")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${THERMOCOUNT_SYSROOT}/versions.txt)
file(STRINGS ${THERMOCOUNT_SYSROOT}/versions.txt packages)
list(FILTER packages EXCLUDE REGEX "^doctest")
foreach(package IN LISTS packages)
  string(REGEX MATCH "^[^\t]+" name "${package}")
  string(APPEND notices "\n===== ${package} =====\n\n")
  if(name STREQUAL civetweb)
    append_file(${THERMOCOUNT_SYSROOT}/civetweb/debian/copyright notices)
  else()
    append_file(${THERMOCOUNT_SYSROOT}/usr/share/doc/${name}/copyright notices)
  endif()
endforeach()
file(WRITE ${payload}/notices.txt "${notices}")

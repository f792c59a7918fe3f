pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5)
pkg_check_modules(JSON REQUIRED IMPORTED_TARGET libcjson)

# commands/NAME.c defines NAME_command; main.c finds them in the list written here.
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
list(TRANSFORM commands REPLACE ".*/(.*)\\.c$" "COMMAND(\\1)" OUTPUT_VARIABLE entries)
list(JOIN entries "\n" entries)
file(CONFIGURE OUTPUT command_list.h CONTENT "${entries}\n")

file(GLOB support CONFIGURE_DEPENDS *.c formats/*.c)
file(GLOB with_hdf5 CONFIGURE_DEPENDS formats/hdf5_*.c formats/record_*.c)
list(REMOVE_ITEM support ${with_hdf5})
add_executable(sonopod_cli ${commands} ${support})
target_include_directories(sonopod_cli PUBLIC . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sonopod_cli PRIVATE sonopod PkgConfig::JSON m ${CMAKE_DL_LIBS})
set_target_properties(sonopod_cli PROPERTIES OUTPUT_NAME sonopod ENABLE_EXPORTS ON)

add_library(sonopod-hdf5 MODULE ${with_hdf5})
target_link_libraries(sonopod-hdf5 PRIVATE sonopod_cli sonopod PkgConfig::HDF5 m)

file(RELATIVE_PATH lib_from_libexec ${CMAKE_INSTALL_FULL_LIBEXECDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(sonopod_cli sonopod-hdf5 PROPERTIES
  PREFIX ""
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH "$ORIGIN/${lib_from_libexec}")
install(TARGETS sonopod_cli sonopod-hdf5 DESTINATION ${CMAKE_INSTALL_LIBEXECDIR})

file(RELATIVE_PATH libexec_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR})
configure_file(sonopod.in sonopod @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/sonopod TYPE BIN)

# What other builds need to find the library, and the Debian package.
include(CMakePackageConfigHelpers)
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(sonopod.pc.in sonopod.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sonopod.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sonopod)
write_basic_package_version_file(sonopodConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sonopodConfigVersion.cmake DESTINATION ${config_folder})
install(EXPORT sonopod FILE sonopodConfig.cmake NAMESPACE sonopod:: DESTINATION ${config_folder})

set(share ${CMAKE_INSTALL_DATADIR}/sonopod)
install(DIRECTORY ../examples/ ../python/examples/ DESTINATION ${share}/examples)

set(SONOPOD_FUNCTION_OBJECT "" CACHE FILEPATH "One built for Debian's OpenFOAM, to package too")
if(SONOPOD_FUNCTION_OBJECT)
  get_filename_component(name ${SONOPOD_FUNCTION_OBJECT} NAME)
  install(FILES ${SONOPOD_FUNCTION_OBJECT} TYPE LIB)
  install(CODE "file(RPATH_REMOVE FILE
                     \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR}/${name}\")")
  install(DIRECTORY ../../foamAdapter/etc DESTINATION ${share})
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The sonopod maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-numpy, python3-matplotlib, python3-vtk9")
include(CPack)

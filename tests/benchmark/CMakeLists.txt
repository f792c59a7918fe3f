add_executable(kernels kernels.c)
target_link_libraries(kernels PRIVATE sonopod_objects)

add_executable(levels levels.c)
target_link_libraries(levels PRIVATE sonopod_objects)

add_executable(interface interface.c)
target_link_libraries(interface PRIVATE sonopod)

add_executable(scalar_fwh scalar_fwh.c)
target_compile_options(scalar_fwh PRIVATE -O2)
target_link_libraries(scalar_fwh PRIVATE m)

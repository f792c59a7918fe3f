/* Commands that need matplotlib or VTK's readers are modules of the Python package. */
#pragma once

/* Replaces this process by main() of sonopod.MODULE, with the same library and arguments. Returns
 * an exit status only if that fails. */
int run_python(const char *module, int argc, char **argv);
